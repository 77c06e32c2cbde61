"""Ties access together: admitting requests, signing people in, and making changes take hold."""

import logging
import random
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from config.settings import Settings
from edge.access import people, sessions
from edge.access.acts import Act
from edge.access.admission import Need, Presented
from edge.access.bootstrap import Bootstrap
from edge.access.gate import Gate
from edge.access.identify import Identifier
from edge.access.login_codes import LoginCodes
from edge.access.passwords import Passwords
from edge.access.principal import ANONYMOUS, Principal
from edge.access.providers.base import Flow, NotAdmitted, Provider
from edge.access.room_door import RoomDoor
from edge.access.sessions import Origin, SignedIn
from edge.access.throttle import Throttle, limits_for
from edge.common import tokens
from edge.common.times import DAY
from edge.core.clock import Clock
from edge.core.errors import Code, Refusal
from edge.core.feed import Feed
from storage import accounts, audit, credentials, rooms
from storage.accounts import Account
from storage.database import Database

T = TypeVar("T")
log = logging.getLogger("signalbox.access")


class Access:
    def __init__(
        self, database: Database, settings: Settings, bootstrap: Bootstrap, feed: Feed, clock: Clock
    ) -> None:
        self._database = database
        self._settings = settings.accounts
        self._feed = feed
        self._clock = clock
        self._identifier = Identifier(database, bootstrap, settings.accounts, clock)
        self._throttle = Throttle()
        self.bootstrap = bootstrap
        self.door = RoomDoor(database.inline, self._identifier, clock)
        self.backup_token = tokens.new_secret(tokens.BACKUP)
        one_route_tokens = {
            Need.BACKUP: self.backup_token,
            Need.METRICS: settings.telemetry.metrics_token.get_secret_value(),
        }
        self.gate = Gate(
            self._identifier, self.door, settings.rooms.open_creation, one_route_tokens
        )
        self.passwords = Passwords(settings.accounts)
        self.login_codes = LoginCodes()
        self.oidc = self.github = None
        # Imported only if configured, since their libraries take several megabytes.
        if settings.oidc.issuer:
            from edge.access.providers.oidc import Oidc

            self.oidc = Oidc(settings.oidc, clock)
        if settings.github.client_id:
            from edge.access.providers.github import GitHub

            self.github = GitHub(settings.github)
        self.providers: dict[str, Provider] = {p.name: p for p in (self.oidc, self.github) if p}
        # Rises with every change, so that a request can tell that its admission may be stale.
        self.version = 0

    async def act(self, by: Principal, change: Callable[[Act], T]) -> T:
        return await self._database.write(lambda txn: change(Act(txn, by, self.changed)))

    async def vouch(self, presented: Presented) -> Presented:
        """Verifies a Bearer that is an OIDC token. Its account is made at first sight."""
        bearer = presented.bearer
        if not (self.oidc and bearer.startswith("eyJ") and bearer.count(".") == 2):
            return presented
        profile = await self.oidc.verify_bearer(bearer)
        if not accounts.by_subject(self._database.inline, profile.provider, profile.subject):
            if not profile.name:
                message = "The token has no name for a new account. Sign in once in a browser."
                raise Refusal(Code.invalid_token, message)
            await self.act(ANONYMOUS, lambda act: people.account_for(act, profile))
        return presented._replace(vouched=profile)

    async def check_password(
        self, login: str, password: str, address: str, earlier_token: str = ""
    ) -> Account:
        """An unknown name takes the same path, and the same time, as a wrong password."""
        if not self._settings.passwords:
            raise Refusal(Code.forbidden, "This server does not take passwords.")
        account = accounts.by_login(self._database.inline, login)
        machine = self._machine_of(login, earlier_token)
        is_usual = bool(machine) or (account is not None and account.signed_in_from == address)
        limits = limits_for(machine or address, login, is_usual=is_usual)
        self._throttle.refuse_if_spent(limits)
        async with self.passwords.turn():
            self._throttle.refuse_if_spent(limits)  # by the guesses that were ahead of this one
            stored = account.password_hash if account else None
            if not (await self.passwords.verify(stored, password) and account):
                self._throttle.count_failure(limits)
                raise sessions.wrong_password()
        return account

    async def sign_in_with_password(
        self, login: str, password: str, origin: Origin, earlier_token: str = ""
    ) -> SignedIn:
        login = login.strip().lower()
        account = await self.check_password(login, password, origin.address, earlier_token)
        outdated = self.passwords.is_outdated(account.password_hash or "")
        rehashed = await self.passwords.hash(password) if outdated else None
        return await self.act(
            ANONYMOUS, lambda act: sessions.with_password(act, account, rehashed, origin)
        )

    async def sign_in_with_provider(
        self, provider: Provider, flow: Flow, code: str, origin: Origin
    ) -> SignedIn:
        limits = limits_for(origin.address)
        self._throttle.refuse_if_spent(limits)
        try:
            profile = await provider.complete(flow, code)
        except Refusal as refusal:
            self._throttle.count_failure(limits)
            if isinstance(refusal, NotAdmitted):
                subject = refusal.subject
                await self.act(
                    ANONYMOUS, lambda act: sessions.turn_away(act, provider.name, subject)
                )
            raise
        return await self.act(ANONYMOUS, lambda act: sessions.with_profile(act, profile, origin))

    async def learn_about(self, repo: str) -> None:
        """Asks GitHub, if it is configured, whether the repository is public or a fork."""
        if not self.github:
            return
        known = accounts.repo_facts(self._database.inline, repo)
        found = await self.github.repository(repo)
        facts = (repo, found.public, found.fork) if found else (repo, False, known.fork)
        if facts != known:
            await self.act(ANONYMOUS._replace(identity="system:github"), lambda a: _note(a, facts))

    async def refresh_repositories(self) -> None:
        every_room = await self._database.read(rooms.every) if self.github else []
        repos = [room.repo for room in every_room if room.repo]
        random.shuffle(repos)  # so that a rate limit does not always spare the same ones
        for repo in repos:
            try:
                await self.learn_about(repo)
            except Refusal as refusal:
                log.warning("cannot tell whether %s is public: %s", repo, refusal.message)
                if refusal.retry_after:
                    return

    async def end_expired_streams(self) -> None:
        self._feed.review(expired_by=self._clock())

    async def sweep(self) -> None:
        cutoff = self._clock() - self._settings.audit_retention_days * DAY
        await self._database.write_batches(lambda db, n: audit.delete_older(db, cutoff, n))
        await self._database.write_batches(lambda db, n: credentials.delete_ended(db, cutoff, n))

    def _machine_of(self, login: str, token: str) -> str | None:
        """Names the caller's machine, if the token shows that it has signed in as this person."""
        with suppress(Refusal):
            machine = self._identifier.identify(token, allow_quiet=True)
            if machine.kind == "machine" and machine.login == login:
                return machine.credential
        return None

    def changed(self) -> None:
        """Drops what is cached, and ends the streams that are no longer permitted."""
        self.version += 1
        self._identifier.forget_roles()
        self._feed.review()


def _note(act: Act, facts: tuple[str, bool, bool]) -> None:
    accounts.note_repos(act.db, [facts])
    act.record("repo.visibility", repo=facts[0], public=facts[1], fork=facts[2])
