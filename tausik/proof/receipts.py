"""A receipt: a DSSE envelope around an in-toto statement, with its prose beside the signature."""

import hashlib
import json
import os
import re
from base64 import b64decode, b64encode
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from tausik.errors import TausikError
from tausik.git.commands import resolve
from tausik.git.content import Content, of_commit, of_work_tree
from tausik.proof.keys import is_trusted, key_id
from tausik.store.home import HOME_NAME, RECEIPTS

VALID, ALTERED, UNKNOWN_SIGNER, OTHER_CONTENT = "valid", "altered", "unknown-signer", "other-content"
PAYLOAD_TYPE = "application/vnd.in-toto+json"
_STATEMENT, _PREDICATE = "https://in-toto.io/Statement/v1", "urn:tausik:closure:v1"
_LARGEST = 16 << 20


class Prose(str):
    """Text that people wrote. The statement holds only its salted digest, so it can be taken out later."""


class Checked(NamedTuple):
    status: str
    message: str
    signer: str | None = None
    content: str | None = None
    closure: dict[str, Any] | None = None  # with its prose put back; None for each piece that was taken out


def receipt_path(root: Path, slug: str) -> Path:
    return root / HOME_NAME / RECEIPTS / f"{slug}.json"


def own_files(content: Content, paths: list[str]) -> dict[str, str | None]:
    """Path -> git's blob id; None where the file is deleted."""
    return {path: content.files[path].split(" ")[1] if path in content.files else None for path in paths}


def sign(content: str, closure: Mapping[str, Any], key: Ed25519PrivateKey) -> bytes:
    prose: dict[str, dict[str, str]] = {}

    def bind(value: Any) -> Any:
        if isinstance(value, Prose):
            entry = {"salt": os.urandom(16).hex(), "text": str(value)}
            prose[_digest(entry)] = entry
            return {"prose": _digest(entry)}
        if isinstance(value, Mapping):
            return {name: bind(inner) for name, inner in value.items()}
        return list(map(bind, value)) if isinstance(value, list | tuple) else value

    subject = [{"name": "content", "digest": {"sha256": content}}]
    statement = {"_type": _STATEMENT, "subject": subject, "predicateType": _PREDICATE, "predicate": bind(closure)}
    payload = json.dumps(statement, separators=(",", ":")).encode()
    public = key.public_key()
    envelope = {
        "prose": prose,
        "publicKey": b64encode(public.public_bytes_raw()).decode(),
        "payloadType": PAYLOAD_TYPE,
        "payload": b64encode(payload).decode(),
        "signatures": [{"keyid": key_id(public), "sig": b64encode(key.sign(_to_sign(payload))).decode()}],
    }
    return json.dumps(envelope, indent=2, ensure_ascii=False).encode() + b"\n"


def check_named(root: Path, which: str | None, ref: str | None = None) -> Checked:
    """`which` is a file or a task's slug; None for the newest receipt. Against the work tree, or the commit `ref`."""
    content = of_work_tree(root) if ref is None else of_commit(root, resolve(root, ref))
    if which is not None:
        is_file = os.path.isfile(which) or not re.fullmatch(r"[a-z0-9-]+", which)
        return check(Path(which) if is_file else receipt_path(root, which), content)
    every = [check(file, content) for file in sorted(receipt_path(root, "").parent.glob("*.json"))]
    if not every:
        raise TausikError("no-receipt", "the project has no receipt yet", "Close a task with `tausik task done`.")
    return max(
        every, key=lambda checked: (checked.closure["signedAt"] if checked.closure else "", checked.status == VALID)
    )


def check(file: Path, content: Content) -> Checked:
    """Against `content`, and the keys of its project."""
    try:
        with file.open("rb") as stream:
            text = stream.read(_LARGEST + 1)
    except OSError as error:
        fix = "Name a file in .tausik/receipts, or the slug of a task that is done."
        raise TausikError("no-receipt", f"cannot read {file}: {error.strerror}", fix) from error
    try:
        key, proven, closure = _open(text)
    except InvalidSignature:
        return Checked(ALTERED, "the signature does not fit what the receipt says")
    except KeyError as error:
        return Checked(ALTERED, f"it lacks {error}")
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        return Checked(ALTERED, f"it is not a whole receipt: {error}")
    if not is_trusted(content.root, key):
        status, message = UNKNOWN_SIGNER, f"it is whole, but its key is not in {HOME_NAME}/keys"
    elif proven == content.id:
        status, message = VALID, "it is signed by a trusted key, for exactly this content"
    else:
        now = own_files(content, list(closure["files"]))
        edited = [path for path, blob in closure["files"].items() if now[path] != blob]
        status, message = OTHER_CONTENT, "the task's own files are as proven; the code around them has changed"
        if edited:
            message = f"files of the task have changed since: {', '.join(edited[:5])}{', ...' if edited[5:] else ''}"
    return Checked(status, message, key_id(key), proven, closure)


def _open(text: bytes) -> tuple[Ed25519PublicKey, str, dict[str, Any]]:
    if len(text) > _LARGEST:
        raise ValueError("it is larger than 16 MiB")
    envelope = json.loads(text)
    key = Ed25519PublicKey.from_public_bytes(_decode(envelope["publicKey"]))
    payload, (signature,) = _decode(envelope["payload"]), envelope["signatures"]
    if envelope["payloadType"] != PAYLOAD_TYPE or signature["keyid"] != key_id(key):
        raise InvalidSignature
    key.verify(_decode(signature["sig"]), _to_sign(payload))
    prose, unused = envelope["prose"], set(envelope["prose"])

    def unbind(value: dict[str, Any]) -> Any:
        if list(value) != ["prose"] or len(value["prose"] or "") != 64:
            return value
        unused.discard(value["prose"])
        return prose[value["prose"]]["text"] if value["prose"] in prose else None

    statement = json.loads(payload, object_hook=unbind)
    if unused or any(_digest(entry) != digest for digest, entry in prose.items()):
        raise ValueError("its prose is not what was signed")
    if statement["predicateType"] != _PREDICATE:
        raise TausikError("receipt-newer", "the receipt is of a kind that this tausik does not know", "Upgrade tausik.")
    return key, statement["subject"][0]["digest"]["sha256"], statement["predicate"]


def _decode(text: str) -> bytes:
    data = b64decode(text)
    if b64encode(data).decode() != text:  # a last character can change, and still give the same bytes
        raise InvalidSignature
    return data


def _to_sign(payload: bytes) -> bytes:
    return b"DSSEv1 %d %s %d %s" % (len(PAYLOAD_TYPE), PAYLOAD_TYPE.encode(), len(payload), payload)


def _digest(entry: Mapping[str, str]) -> str:
    return hashlib.sha256(f"{entry['salt']}:{entry['text']}".encode()).hexdigest()
