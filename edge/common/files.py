"""Replaces a file in one step, so that a crash leaves the old contents or the new."""

import os
import tempfile
from pathlib import Path


def replace_file(path: Path, content: bytes, mode: int = 0o600) -> None:
    """A symbolic link is followed, and root's file goes to the folder's owner."""
    path = path.resolve()
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(descriptor)
        if mode != 0o600:  # which it has already, and some shares refuse any chmod
            Path(draft).chmod(mode)
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            owner = path.parent.stat()
            os.chown(draft, owner.st_uid, owner.st_gid)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
