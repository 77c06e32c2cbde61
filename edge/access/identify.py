"""Turns a token into the principal that it stands for, or says why it no longer does."""

from functools import cache, lru_cache, partial

import orjson

from config.settings import AccountSettings
from edge.access.bootstrap import SPONSOR_PREFIX, Bootstrap
from edge.access.narrowing import narrowed_scope
from edge.access.permissions import Authority, Scope
from edge.access.principal import BOOTSTRAP_ADMIN, Principal
from edge.access.providers.base import Profile
from edge.access.roles import grants_of
from edge.access.run_binding import how_it_ended
from edge.common import tokens
from edge.common.identities import USER, owner_of
from edge.common.times import DAY, MINUTE
from edge.core.clock import NEVER, Clock
from edge.core.errors import Code, Refusal
from storage import accounts, credentials, roles, runs
from storage.credentials import Credential, Standing
from storage.database import Database

MACHINE_IDLE_MS = 90 * DAY
# A credential's last use is stored this coarsely, so that reads do not turn into writes.
_USE_PRECISION_MS = MINUTE
_AUTHORITIES_CACHED = 4096


class Identifier:
    def __init__(
        self, database: Database, bootstrap: Bootstrap, settings: AccountSettings, clock: Clock
    ) -> None:
        self._database = database
        self._db = database.inline
        self._bootstrap = bootstrap
        self._reauth_days = settings.reauth_days
        self._clock = clock
        self._uses_queued: dict[str, int] = {}
        # After each change of access, everyone who has a stream is identified again at once.
        self._patterned = cache(partial(roles.patterned, self._db))
        self._authority = lru_cache(_AUTHORITIES_CACHED)(self._read_authority)
        self._still_granted = lru_cache(_AUTHORITIES_CACHED)(self._could_be_minted_again)

    def forget_roles(self) -> None:
        self._patterned.cache_clear()
        self._authority.cache_clear()
        self._still_granted.cache_clear()

    def identify(self, token: str, *, allow_quiet: bool = False) -> Principal:
        """With `allow_quiet`, a sign-in that needs renewing is given with `valid_until` past."""
        token_hash = tokens.digest(token)
        if self._bootstrap.accepts(token_hash):
            return BOOTSTRAP_ADMIN._replace(sponsor=self._bootstrap.sponsor)
        now = self._clock()
        found = self._live_credential(token_hash, now)
        if not found or found[0].kind == "developer":
            raise self._not_live(token, token_hash)
        credential, standing = found
        vouched_until = (standing.signed_in_ts or 0) + self._reauth_days * DAY
        valid_until = credential.expires_ts or NEVER
        if credential.kind != "scoped":
            if vouched_until <= now and not allow_quiet:
                message = f"Sign in again with `signalbox login`, every {self._reauth_days} days."
                raise Refusal(Code.reauth, message)
            valid_until = min(valid_until, vouched_until)
        # A provider's word on someone's groups lapses with their sign-in.
        groups = credential.groups or (standing.groups if vouched_until > now else None) or "[]"
        holder = owner_of(credential.subject) or credential.subject
        authority, group_names = self._authority(holder, groups, credential.scope)
        assert credential.kind != "developer"
        return Principal(
            credential.kind,
            credential.subject,
            credential.id,
            authority,
            valid_until,
            group_names,
            credential.sponsor,
            authority.scope.run_id,
        )

    def identify_vouched(self, profile: Profile) -> Principal:
        """For an OIDC bearer token that has been verified."""
        account = accounts.by_subject(self._db, profile.provider, profile.subject)
        valid_until = profile.expires_ts or 0
        if not account or account.disabled or valid_until <= self._clock():
            raise Refusal(Code.invalid_token, "The token has expired, or its account is disabled.")
        identity = USER + account.login
        authority, groups = self._authority(identity, orjson.dumps(profile.groups).decode(), "{}")
        # These tokens are short-lived, so budgets follow the person.
        return Principal("oidc", identity, identity, authority, valid_until, groups, account.login)

    def developer_token(self, token: str, room_id: int) -> Credential | None:
        found = self._live_credential(tokens.digest(token), self._clock())
        return found[0] if found and found[0].room_id == room_id else None

    def _live_credential(self, token_hash: bytes, now: int) -> tuple[Credential, Standing] | None:
        if not (found := credentials.by_hash(self._db, token_hash)):
            return None
        credential, standing = found
        if credential.revoked_ts or standing.disabled or (credential.expires_ts or NEVER) <= now:
            return None
        if credential.kind == "scoped" and (
            not self._minters_stand(credential) or runs.if_ended(self._db, credential.run_id)
        ):
            return None
        if now - (credential.last_used_ts or 0) >= _USE_PRECISION_MS:
            self._note_use(credential, now)
        return found

    def _not_live(self, token: str, token_hash: bytes) -> Refusal:
        if token.startswith((tokens.MACHINE, tokens.BROWSER)):
            return Refusal(Code.signed_out, "You are signed out. Run `signalbox login`.")
        found = credentials.by_hash(self._db, token_hash)
        if run := found and runs.if_ended(self._db, found[0].run_id):
            return Refusal(Code.invalid_token, f"The token ended with its run: {how_it_ended(run)}")
        return Refusal(Code.invalid_token, "The token is unknown, expired or revoked.")

    def _minters_stand(self, credential: Credential) -> bool:
        sponsor = credential.sponsor or ""
        if sponsor.startswith(SPONSOR_PREFIX) and sponsor != self._bootstrap.sponsor:
            return False
        return self._still_granted(credential.grantors, credential.subject, credential.scope)

    def _could_be_minted_again(self, grantors: str, subject: str, scope: str) -> bool:
        """A credential for another is no more powerful than its minters are now."""
        for identity, token_groups in orjson.loads(grantors):
            account = accounts.by_login(self._db, identity.removeprefix(USER))
            groups = token_groups or (account.groups if account else "[]")
            grantor = Principal("scoped", identity, "", self._authority(identity, groups, "{}")[0])
            try:
                narrowed_scope(grantor, subject, Scope.from_json(scope))
            except Refusal:
                return False
        return True

    def _note_use(self, credential: Credential, now: int) -> None:
        if now - self._uses_queued.get(credential.id, 0) < _USE_PRECISION_MS:
            return  # it is on its way to the disk, or the disk is full
        if len(self._uses_queued) > _AUTHORITIES_CACHED:
            self._uses_queued.clear()
        self._uses_queued[credential.id] = now
        expires = now + MACHINE_IDLE_MS if credential.kind == "machine" else credential.expires_ts
        self._database.writer.write_later(
            lambda txn: credentials.note_use(txn.db, credential.id, now, expires)
        )

    def _read_authority(
        self, identity: str, groups_json: str, scope_json: str
    ) -> tuple[Authority, tuple[str, ...]]:
        groups = tuple(orjson.loads(groups_json))
        grants = grants_of(self._db, identity, groups, self._patterned())
        return Authority(grants, Scope.from_json(scope_json)), groups
