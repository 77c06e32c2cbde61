"""The first admin's token: the operator's own, or one kept in the data folder."""

import hmac
import logging

from config.loader import SettingsError
from config.settings import TOKEN_RULE, USABLE_TOKEN
from edge.access.acts import Act
from edge.access.principal import BOOTSTRAP_ADMIN
from edge.common import tokens
from edge.core.errors import Code, Refusal
from storage import credentials
from storage.database import Db
from storage.folder import DataFolder

log = logging.getLogger("signalbox.access")

SPONSOR_PREFIX = "#"  # no login starts with this


class Bootstrap:
    """At most one token is live: the configured one, else the folder's, unless it was retired."""

    def __init__(self, db: Db, folder: DataFolder, configured: str | None) -> None:
        self._folder = folder
        offered = {"the settings": configured or ""}
        offered[str(folder.bootstrap_token)] = folder.read_bootstrap_token() or ""
        self._offered = [tokens.digest(token) for token in offered.values() if token]
        self._live: bytes | None = None
        for source, token in offered.items():
            if token and not self._live:
                self._live = _hash_if_usable(db, source, token)
        if not self._live and not credentials.bootstrap_was_turned_off(db):
            token = tokens.new_secret(tokens.BOOTSTRAP)
            folder.write_bootstrap_token(token)
            self._set_live(tokens.digest(token))

    @property
    def sponsor(self) -> str:
        """Marks what the live token mints, which then ends with it however it is replaced."""
        return SPONSOR_PREFIX + tokens.digest((self._live or b"").hex()).hex()[:16]

    def accepts(self, token_hash: bytes) -> bool:
        return self._live is not None and hmac.compare_digest(token_hash, self._live)

    def rotate(self, act: Act) -> str:
        token = tokens.new_secret(tokens.BOOTSTRAP)
        self._replace(act, "bootstrap.rotate", token)
        self._folder.write_bootstrap_token(token)
        return token

    def turn_off(self, act: Act) -> None:
        self._replace(act, "bootstrap.disable", None)
        self._folder.bootstrap_token.unlink(missing_ok=True)

    def is_newly_in_folder(self, token: str) -> bool:
        """Only someone who has the data folder can put a token of their own there."""
        if not USABLE_TOKEN.fullmatch(token) or tokens.digest(token) in self._offered:
            return False
        in_folder = self._folder.read_bootstrap_token() or ""
        return hmac.compare_digest(tokens.digest(token), tokens.digest(in_folder))

    def recover(self, act: Act, token: str) -> None:
        if credentials.is_retired_bootstrap(act.db, tokens.digest(token)):
            raise Refusal(Code.invalid_token, "That bootstrap token was retired. Make a new one.")
        self._replace(act, "bootstrap.recover", token)

    def _replace(self, act: Act, action: str, token: str | None) -> None:
        credentials.retire_bootstrap(act.db, self._offered, replaced=token is not None)
        credentials.revoke(act.db, [BOOTSTRAP_ADMIN.credential], act.now)  # all that it minted
        act.txn.after_commit(lambda: self._set_live(tokens.digest(token) if token else None))
        act.record(action)

    def _set_live(self, token_hash: bytes | None) -> None:
        self._live = token_hash
        if token_hash:
            self._offered = [*self._offered, token_hash]


def _hash_if_usable(db: Db, source: str, token: str) -> bytes | None:
    if not USABLE_TOKEN.fullmatch(token):
        raise SettingsError(f"the bootstrap token in {source} {TOKEN_RULE}")
    if credentials.is_retired_bootstrap(db, tokens.digest(token)):
        log.warning("the bootstrap token in %s was rotated or turned off, and is ignored", source)
        return None
    return tokens.digest(token)
