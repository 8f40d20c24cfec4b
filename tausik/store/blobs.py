"""How values become bytes in the database, and the table that stores equal content once."""

import hashlib
import json
import sqlite3
import zlib
from typing import Any

_FASTEST = 1  # compression level: a test run waits for it


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def decode(data: bytes) -> str:
    return data.decode("utf-8", "surrogatepass")


def to_json(value: object) -> bytes:
    # Escaped, two lone surrogates in a row would come back as one character.
    return encode(json.dumps(value, ensure_ascii=False, separators=(",", ":")))


def pack(value: object) -> bytes:
    return zlib.compress(to_json(value), _FASTEST)


def unpack(data: bytes) -> Any:
    return json.loads(decode(zlib.decompress(data)))


def store_blob(db: sqlite3.Connection, content: bytes) -> str:
    """Keep `content`, and return its git blob id."""
    digest = hashlib.sha1(b"blob %d\0" % len(content), usedforsecurity=False)
    digest.update(content)
    blob_id = digest.hexdigest()
    if not db.execute("SELECT 1 FROM blobs WHERE id = ?", (blob_id,)).fetchone():
        db.execute("INSERT INTO blobs VALUES (?, ?)", (blob_id, zlib.compress(content, _FASTEST)))
    return blob_id
