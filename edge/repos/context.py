"""What an operation is given, whichever transport it came by, and how one is declared."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import Any, TypeVar

import trio

from edge.access import patterns
from edge.access.acts import Act
from edge.access.principal import Principal
from edge.access.run_binding import how_it_ended
from edge.access.service import Access
from edge.common.identities import run_of
from edge.core.errors import Code, Refusal
from edge.repos.edit import Edit, existing_stream
from edge.repos.service import Repos
from storage import repos, runs
from storage.database import Db
from storage.git import program
from storage.git.repository import Git
from storage.repos import Repo
from storage.streams import Stream
from storage.writer import Transaction

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])

# By name, such as "Stream.Create". A function takes a context and its request message, and gives
# its response message. Where the .proto says `stream`, that side is an async iterator of them.
OPERATIONS: dict[str, Callable[..., Any]] = {}
# Long polls that also write. They stop when their caller leaves, as reads do.
WAITING: set[str] = set()


def operation(name: str, *, waits: bool = False) -> Callable[[F], F]:
    def register(function: F) -> F:
        OPERATIONS[name] = function
        if waits:
            WAITING.add(name)
        return function

    return register


@dataclass(slots=True)
class Context:
    repos: Repos
    access: Access
    principal: Principal
    # Refuses if the caller's access has ended since the call began, and renews `principal`.
    confirm: Callable[[], object] = field(default=lambda: None, kw_only=True)

    @property
    def db(self) -> Db:
        """For reads that an index bounds."""
        return self.repos.database.inline

    async def read(self, read: Callable[[Db], T]) -> T:
        return await self.repos.database.read(read)

    def in_repo(self, name: str, capability: str) -> "RepoContext":
        """Whether a repository exists is told only within both a role and the scope."""
        require_git()
        grants, scope = self.principal.authority
        has_role = any(patterns.matches(grant.repo, name) for grant in grants)
        if has_role and not _is_within(scope.repos, name):
            raise Refusal(Code.forbidden, "This credential's scope does not reach that repository.")
        if not (has_role and (repo := repos.by_name(self.db, name))):
            raise Refusal(Code.not_found, "There is no such repository, or you hold no role on it.")
        self.principal.require(capability, name)
        return RepoContext(self.repos, self.access, self.principal, repo)


@dataclass(slots=True)
class RepoContext(Context):
    repo: Repo

    @property
    def actor(self) -> str:
        return self.principal.actor

    @property
    def bound_run(self) -> str:
        return self.principal.authority.scope.run_id

    def reaches_run(self, maker: str) -> bool:
        return not self.bound_run or run_of(maker) in ("", self.bound_run)

    def require_own_run(self, maker: str, thing: str) -> None:
        if not self.reaches_run(maker):
            message = f"This credential is bound to one run, and that is another run's {thing}."
            raise Refusal(Code.forbidden, message)

    def can(self, capability: str) -> bool:
        return self.principal.authority.can(capability, self.repo.name)

    def require(self, capability: str) -> None:
        self.principal.require(capability, self.repo.name)

    def reaches_stream(self, name: str) -> bool:
        return _is_within(self.principal.authority.scope.streams, name)

    def require_stream(self, name: str) -> None:
        if not self.reaches_stream(name):
            message = "This credential's scope does not reach that stream."
            raise Refusal(Code.forbidden, message, stream=name[:255])

    def stream(self, name: str) -> Stream:
        """A stream that exists, and that the credential's scope reaches."""
        if not name:
            raise Refusal(Code.invalid_request, "stream: required.")
        self.require_stream(name)
        return existing_stream(self.db, self.repo, name)

    def turn(self, stream: str) -> trio.Lock:
        """Whoever moves a stream holds this, from reading its head until the write returns."""
        return self.repos.turn("stream", self.repo.id, stream)

    def keeping_objects(self) -> AbstractAsyncContextManager[None]:
        """Holds GC off. Take it once, before any turn, and until a write has named the objects."""
        return self.repos.object_locks[self.repo.id].shared()

    async def git(self, work: Callable[[Git], T]) -> T:
        """On a thread. What `work` wrote is on disk when this returns."""
        return await self.repos.store.work(self.repo.id, work)

    async def write(self, change: Callable[[Edit], T]) -> T:
        """`change` runs in the one writer, so it does no Git work and nothing slow."""

        def write(txn: Transaction) -> T:
            # What a run gained after it had ended, nothing would take away.
            if run := runs.if_ended(txn.db, self.principal.run_id):
                code = Code.invalid_token if self.bound_run else Code.forbidden
                raise Refusal(code, how_it_ended(run))
            return change(Edit(txn, repos.by_id(txn.db, self.repo.id), self.actor, self.repos))

        return await self.repos.database.write(write)

    def act_in(self, edit: Edit) -> Act:
        """For a change of credentials in the same transaction."""
        return Act(edit.txn, self.principal, self.access.changed)


def _is_within(allowed: tuple[str, ...], name: str) -> bool:
    return not allowed or any(patterns.matches(pattern, name) for pattern in allowed)


def require_git() -> None:
    try:
        program.executable()
    except program.GitMissing as missing:
        raise Refusal(Code.failed_precondition, str(missing)) from None
