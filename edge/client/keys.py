"""Signing keys on disk: Ed25519 in a PKCS #8 PEM file, as `openssl genpkey` writes one."""

import os
import stat
import tempfile
from contextlib import suppress
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from edge.client.http import CallFailed
from edge.common.signing import Signer

_LARGEST_FILE = 64 * 1024


class BadKey(CallFailed):
    """The message names the file, and shows nothing of what it holds."""


def create_key(path: Path) -> Signer:
    """The file appears whole, with mode 0600. Raises FileExistsError rather than replace one."""
    key = Ed25519PrivateKey.generate()
    pem = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".key.") as draft:
            draft.write(pem)
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    return Signer(key.private_bytes_raw())


def load_key(path: Path) -> Signer:
    with path.open("rb") as file:
        mode, pem = os.fstat(file.fileno()).st_mode, file.read(_LARGEST_FILE)
    try:
        key = serialization.load_pem_private_key(pem, password=None)
    except TypeError:
        raise BadKey(f"{path} has a passphrase, which a service cannot type") from None
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise BadKey(
            f"{path} is not an Ed25519 private key in PEM. Make one with: signalbox key create FILE"
        )
    # The group's bits are let be: systemd's LoadCredential shows its access list in them.
    if os.name == "posix" and mode & stat.S_IROTH:
        raise BadKey(f"every user of this machine can read {path}. Run chmod 600 on it")
    return Signer(key.private_bytes_raw())


def load_or_create_key(path: Path) -> Signer:
    """Callers that race get the same key."""
    if not path.exists():
        with suppress(FileExistsError):
            return create_key(path)
    return load_key(path)
