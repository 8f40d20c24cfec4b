"""The user's signing key, and the public keys that a project trusts."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from tausik.config.settings import user_home
from tausik.errors import TausikError
from tausik.store.home import HOME_NAME, KEYS, write_whole

_PEM = serialization.Encoding.PEM


def signing_key() -> Ed25519PrivateKey:
    """Made on first use, readable by its owner alone."""
    file = user_home() / KEYS / "signing.pem"
    try:
        if not file.exists():
            _create(file)
        key = serialization.load_pem_private_key(file.read_bytes(), password=None)
    except OSError as error:
        raise TausikError("key-unavailable", f"cannot use {file}: {error}", "Set HOME to a folder of yours.") from error
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise TausikError("key-invalid", f"{file} is not an Ed25519 key", "Restore it, or move it away for a new one.")
    return key


def key_id(key: Ed25519PublicKey) -> str:
    return hashlib.sha256(key.public_bytes_raw()).hexdigest()[:16]


def as_pem(key: Ed25519PublicKey) -> bytes:
    return key.public_bytes(_PEM, serialization.PublicFormat.SubjectPublicKeyInfo)


def publish(root: Path, key: Ed25519PublicKey) -> Path:
    file = root / HOME_NAME / KEYS / f"{key_id(key)}.pub"
    if not is_trusted(root, key):
        write_whole(file, as_pem(key))
    return file


def is_trusted(root: Path, key: Ed25519PublicKey) -> bool:
    with suppress(OSError, ValueError, UnsupportedAlgorithm):
        return serialization.load_pem_public_key((root / HOME_NAME / KEYS / f"{key_id(key)}.pub").read_bytes()) == key
    return False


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
