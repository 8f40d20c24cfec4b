"""The user's signing key, and the public keys that a project trusts."""

import hashlib
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from tausik.config.settings import user_home
from tausik.errors import TausikError
from tausik.git.content import Content, blobs
from tausik.store.home import HOME_NAME, KEYS, write_whole

_PEM = serialization.Encoding.PEM
_VARIABLE = "TAUSIK_SIGNING_KEY"
_LARGEST = 1 << 16
Trusted = dict[bytes, str]  # a public key -> the name of its file


def key_file() -> Path:
    return user_home() / KEYS / "signing.pem"


def signing_key() -> Ed25519PrivateKey:
    """Made on first use, readable by its owner alone."""
    file = key_file()
    try:
        if not file.exists():
            _create(file)
        return _private_key(file.read_bytes(), str(file), "Restore it, or move it away for a new one.")
    except OSError as error:
        raise TausikError("key-unavailable", f"cannot use {file}: {error}", "Set HOME to a folder of yours.") from error


def take_from_environment() -> Ed25519PrivateKey | None:
    """CI's own key, as PEM text or the path of it. The variable is removed, so that no test or gate inherits it."""
    value = os.environ.pop(_VARIABLE, "").strip()
    if not value:  # as a secret is for a fork's pull request
        return None
    text = os.fsencode(value.replace("\\n", "\n"))
    with suppress(OSError):
        text = text if "-----" in value else Path(value).read_bytes()
    return _private_key(text, f"${_VARIABLE}", "Set it to what `openssl genpkey -algorithm ed25519` prints.")


def key_id(key: Ed25519PublicKey) -> str:
    return hashlib.sha256(key.public_bytes_raw()).hexdigest()[:16]


def as_pem(key: Ed25519PublicKey) -> bytes:
    return key.public_bytes(_PEM, serialization.PublicFormat.SubjectPublicKeyInfo)


def publish(root: Path, key: Ed25519PublicKey) -> Path:
    file = root / HOME_NAME / KEYS / f"{key_id(key)}.pub"
    if not file.exists() or key.public_bytes_raw() not in trusted_here(root):
        write_whole(file, as_pem(key))
    return file


def trusted_here(root: Path) -> Trusted:
    files = (file for file in (root / HOME_NAME / KEYS).glob("*.pub") if file.is_file())
    return _public_keys({file.name: file.read_bytes() for file in files if file.stat().st_size <= _LARGEST})


def trusted_in(commit: Content) -> Trusted:
    files = {name: blob for name, blob in commit.shared_in(KEYS).items() if name.endswith(".pub") and "/" not in name}
    texts = blobs(commit.root, files.values(), _LARGEST)
    return _public_keys({name: texts[blob] or b"" for name, blob in files.items()})


def _public_keys(texts: Mapping[str, bytes]) -> Trusted:
    found = {}
    for name, text in texts.items():
        with suppress(ValueError, UnsupportedAlgorithm):
            if isinstance(key := serialization.load_pem_public_key(text), Ed25519PublicKey):
                found[key.public_bytes_raw()] = name
    return found


def _private_key(text: bytes, source: str, fix: str) -> Ed25519PrivateKey:
    with suppress(ValueError, TypeError, UnsupportedAlgorithm):
        if isinstance(key := serialization.load_pem_private_key(text, password=None), Ed25519PrivateKey):
            return key
    raise TausikError("key-invalid", f"{source} is not an Ed25519 key", fix)


def _create(file: Path) -> None:
    for folder in (file.parent.parent, file.parent):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    pem = Ed25519PrivateKey.generate().private_bytes(
        _PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    partial = file.with_name(f"{os.getpid()}.partial")
    partial.touch(mode=0o600)
    partial.write_bytes(pem)
    with suppress(FileExistsError):  # of two first uses at once, one wins, and both read its key
        os.link(partial, file)
    partial.unlink()
