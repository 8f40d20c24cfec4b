"""A receipt: a DSSE envelope around an in-toto statement, with its prose beside the signature."""

import hashlib
import json
import os
import re
from base64 import b64decode, b64encode
from collections.abc import Mapping
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from tausik.errors import TausikError
from tausik.git.commands import resolve
from tausik.git.content import Content, of_commit, of_work_tree
from tausik.proof.keys import Trusted, key_id, trusted_here
from tausik.proof.signings import LARGEST
from tausik.store.home import HOME_NAME, RECEIPTS

VALID, ALTERED, UNKNOWN_SIGNER, OTHER_CONTENT = "valid", "altered", "unknown-signer", "other-content"
PAYLOAD_TYPE = "application/vnd.in-toto+json"
CLOSURE, CHECK = "urn:tausik:closure:v1", "urn:tausik:check:v1"
_STATEMENT = "https://in-toto.io/Statement/v1"
_PROSE = str | None
# Anybody can sign with a key of their own, so a good signature does not vouch for the shape.
_SHAPES: dict[str, Any] = {
    CLOSURE: {
        "task": {"slug": str, "title": _PROSE, "goal": _PROSE},
        "signedAt": str,
        "baseline": {"content": str},
        "scopeChanged": bool,
        "criteria": [{"text": _PROSE, "tests": [{"id": str, "ableToFail": str, "detail": str}], "manual": [_PROSE]}],
        "gates": [{"name": str, "outcome": str}],
        "waivers": [{"code": str, "because": _PROSE, "covers": [str]}],
        **dict.fromkeys(("files", "suite"), dict),
        **{name: [str] for name in ("scope", "redAtBaseline", "rewritten", "weakened")},
    },
    CHECK: {"receipts": dict},
}


class Prose(str):
    """Text that people wrote. The statement holds only its salted digest, so it can be taken out later."""


class Checked(NamedTuple):
    status: str
    message: str
    signer: str | None = None
    content: str | None = None
    closure: dict[str, Any] | None = None  # with its prose put back; None for each piece that was taken out
    check: dict[str, Any] | None = None  # in place of a closure, where `tausik check --run` signed it


def receipt_path(root: Path, slug: str) -> Path:
    return root / HOME_NAME / RECEIPTS / f"{slug}.json"


def own_files(content: Content, paths: list[str]) -> dict[str, str | None]:
    """Path -> git's blob id; None where the file is deleted."""
    return {path: content.files[path].split(" ")[1] if path in content.files else None for path in paths}


def sign(content: str, closure: Mapping[str, Any], key: Ed25519PrivateKey, kind: str = CLOSURE) -> bytes:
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
    statement = {"_type": _STATEMENT, "subject": subject, "predicateType": kind, "predicate": bind(closure)}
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
    trusted = trusted_here(root)
    if which is not None:
        is_file = os.path.isfile(which) or not re.fullmatch(r"[a-z0-9-]+", which)
        return check(Path(which) if is_file else receipt_path(root, which), content, trusted)
    every = [check(file, content, trusted) for file in sorted(receipt_path(root, "").parent.glob("*.json"))]
    if not every:
        raise TausikError("no-receipt", "the project has no receipt yet", "Close a task with `tausik task done`.")
    return max(
        every, key=lambda checked: (checked.closure["signedAt"] if checked.closure else "", checked.status == VALID)
    )


def check(file: Path, content: Content, trusted: Trusted) -> Checked:
    try:
        with file.open("rb") as stream:
            text = stream.read(LARGEST + 1)
    except OSError as error:
        fix = "Name a file in .tausik/receipts, or the slug of a task that is done."
        raise TausikError("no-receipt", f"cannot read {file}: {error.strerror}", fix) from error
    return judge(text if len(text) <= LARGEST else None, content, trusted)


def judge(text: bytes | None, content: Content, trusted: Trusted) -> Checked:
    """`text` is None where the file is too large to read."""
    try:
        key, proven, kind, predicate = _open(text)
    except InvalidSignature:
        return Checked(ALTERED, "the signature does not fit what the receipt says")
    except KeyError as error:
        return Checked(ALTERED, f"it lacks {error}")
    except (ValueError, TypeError, AttributeError, IndexError, RecursionError) as error:
        return Checked(ALTERED, f"it is not a whole receipt: {error}")
    closure, of_check = (predicate, None) if kind == CLOSURE else (None, predicate)
    if key.public_bytes_raw() not in trusted:
        status, message = UNKNOWN_SIGNER, f"it is whole, but its key is not in {HOME_NAME}/keys"
    elif proven == content.id:
        status, message = VALID, "it is signed by a trusted key, for exactly this content"
    elif closure is None:
        status, message = OTHER_CONTENT, "the content has changed since that check"
    elif edited := edited_since(closure, content):
        status = OTHER_CONTENT
        message = f"files of the task have changed since: {', '.join(edited[:5])}{', ...' if edited[5:] else ''}"
    else:
        status, message = OTHER_CONTENT, "the task's own files are as proven; the code around them has changed"
    return Checked(status, message, key_id(key), proven, closure, of_check)


def edited_since(closure: Mapping[str, Any], content: Content) -> list[str]:
    now = own_files(content, list(closure["files"]))
    return [path for path, blob in closure["files"].items() if now[path] != blob]


def _open(text: bytes | None) -> tuple[Ed25519PublicKey, str, str, dict[str, Any]]:
    if text is None:
        raise ValueError("it is larger than 16 MiB")
    envelope = json.loads(text)
    key = Ed25519PublicKey.from_public_bytes(_decode(envelope["publicKey"]))
    payload, (signature,) = _decode(envelope["payload"]), envelope["signatures"]
    if envelope["payloadType"] != PAYLOAD_TYPE or signature["keyid"] != key_id(key):
        raise InvalidSignature
    key.verify(_decode(signature["sig"]), _to_sign(payload))
    prose, unused = envelope["prose"], set(envelope["prose"])

    def unbind(value: dict[str, Any]) -> Any:
        if len(value) != 1 or "prose" not in value or len(value["prose"] or "") != 64:
            return value
        unused.discard(value["prose"])
        return prose[value["prose"]]["text"] if value["prose"] in prose else None

    statement = json.loads(payload, object_hook=unbind)
    if unused or any(_digest(entry) != digest for digest, entry in prose.items()):
        raise ValueError("its prose is not what was signed")
    kind, proven = statement["predicateType"], statement["subject"][0]["digest"]["sha256"]
    if kind not in _SHAPES:
        raise TausikError("receipt-newer", "the receipt is of a kind that this tausik does not know", "Upgrade tausik.")
    if not _fits(statement["predicate"], _SHAPES[kind]) or not isinstance(proven, str):
        raise ValueError("a field is of the wrong type")
    return key, proven, kind, statement["predicate"]


def _fits(value: Any, shape: Any) -> bool:
    if type(shape) is dict:
        return isinstance(value, dict) and all(map(_fits, map(value.__getitem__, shape), shape.values()))
    if type(shape) is list:
        return isinstance(value, list) and all(map(_fits, value, repeat(shape[0])))
    return isinstance(value, shape)


def _decode(text: str) -> bytes:
    data = b64decode(text)
    if b64encode(data).decode() != text:  # a last character can change, and still give the same bytes
        raise InvalidSignature
    return data


def _to_sign(payload: bytes) -> bytes:
    return b"DSSEv1 %d %s %d %s" % (len(PAYLOAD_TYPE), PAYLOAD_TYPE.encode(), len(payload), payload)


def _digest(entry: Mapping[str, str]) -> str:
    return hashlib.sha256(f"{entry['salt']}:{entry['text']}".encode()).hexdigest()
