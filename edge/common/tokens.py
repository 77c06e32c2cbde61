"""Random secrets and ids. A secret is shown once, and only its hash is stored."""

import hashlib
import secrets

ROOM_KEY = "mash_"
ROOM_REF = "rm_"
MACHINE = "amu_"
PERSONAL = "amp_"
DEVELOPER = "amt_"
SCOPED = "agt_"
BOOTSTRAP = "sbx_"
BROWSER = "sbx_web_"
BACKUP = "sbx_backup_"
POLL = "sbx_poll_"


def new_secret(prefix: str) -> str:
    return prefix + secrets.token_hex(20)


def new_id(prefix: str) -> str:
    return prefix + secrets.token_hex(8)


def digest(secret: str) -> bytes:
    """A fast hash is enough: 160 random bits cannot be guessed."""
    return hashlib.sha256(secret.encode()).digest()
