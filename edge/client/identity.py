"""Who the developer is, and which working tree this is, as a room knows them."""

import getpass
import hmac
import os
import secrets
import socket
import tempfile
from collections.abc import Mapping
from contextlib import suppress

from edge.client.checkout import Checkout
from edge.client.home import Home

_KEY_FILE = "checkout-key"
_TREE_DIGITS, _CLONE_DIGITS = 14, 10


def local_name(checkout: Checkout, environ: Mapping[str, str]) -> str:
    """For a developer who is not signed in: their Git email, else their name on this machine."""
    email = checkout.config().get("user.email", [""])[-1].strip()
    if name := email or environ.get("USER") or environ.get("LOGNAME") or environ.get("USERNAME"):
        return name
    with suppress(OSError, KeyError):  # a container's user may have no name
        return getpass.getuser()
    return "unknown"


def checkout_id(checkout: Checkout, home: Home) -> str:
    """Keyed, so that the room cannot work out a host's or a folder's name from it.

    Its end stands for the clone, which can thus tell its own work after a worktree is removed.
    """
    key, host = _checkout_key(home), socket.gethostname()
    tree, clone = (
        hmac.digest(key, os.fsencode(f"{host}\0{folder}"), "sha256").hex()
        for folder in (checkout.root, checkout.common_dir)
    )
    return tree[:_TREE_DIGITS] + clone[:_CLONE_DIGITS]


def in_same_clone(one_id: str, other_id: str) -> bool:
    return one_id[_TREE_DIGITS:] == other_id[_TREE_DIGITS:]


def _checkout_key(home: Home) -> bytes:
    path = home.path / _KEY_FILE
    with suppress(OSError):
        return path.read_bytes()
    # Linked into place whole, so that hooks which start together all read the same key.
    with (
        suppress(OSError),
        tempfile.NamedTemporaryFile(dir=home.place_for(_KEY_FILE).parent) as draft,
    ):
        draft.write(secrets.token_hex(32).encode())
        draft.flush()
        path.hardlink_to(draft.name)
    with suppress(OSError):
        return path.read_bytes()
    return b""  # the home folder is read-only, and the id must still be the same each time
