"""Plain data as bytes, for the cache and for workers. Reading it runs nothing, whoever wrote it.

The form is JSON, a NUL, and then each distinct byte string once. Tuples and sets come back as lists.
"""

from __future__ import annotations

from json import JSONDecoder, JSONEncoder
from typing import Any

_SPAN = "\0"  # the key of a reference to bytes; no path or node id is this


def dumps(value: object) -> bytes:
    spans: dict[bytes, dict[str, tuple[int, int]]] = {}
    size = 0

    def refer(other: bytes | set[object]) -> object:
        nonlocal size
        if not isinstance(other, bytes):
            return list(other)
        if other not in spans:
            spans[other] = {_SPAN: (size, size := size + len(other))}
        return spans[other]

    text = JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":"), default=refer).encode(value)
    return b"".join([text.encode("utf-8", "surrogatepass"), b"\0", *spans])


def loads(data: bytes) -> Any:
    start = data.index(b"\0") + 1
    shared: dict[tuple[int, int], bytes] = {}

    def follow(table: dict[str, Any]) -> object:
        if _SPAN not in table:
            return table
        first, last = table[_SPAN]
        if (first, last) not in shared:
            shared[first, last] = data[start + first : start + last]
        return shared[first, last]

    return JSONDecoder(object_hook=follow).decode(data[: start - 1].decode("utf-8", "surrogatepass"))
