"""Who is making an AGWP call, and whether they still may while it lasts."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from functools import partial
from typing import Any, TypeVar

from edge.access.admission import Admission, Need, Presented
from edge.access.run_binding import acting_as
from edge.api.agwp.dispatch import enter_repo, within
from edge.api.exchange import Exchange
from edge.api.services import Services
from edge.common.agwp.methods import Method
from edge.repos.context import OPERATIONS, WAITING, Context, RepoContext
from edge.repos.events import Subscription

T = TypeVar("T")


def need_of(method: Method) -> Need:
    return Need.NOTHING if method.is_open else Need.IDENTITY


class Caller:
    """Make one straight after the gate has let it in, with no await between."""

    def __init__(
        self,
        services: Services,
        method: Method,
        presented: Presented,
        admission: Admission,
        run: str = "",
    ) -> None:
        self._run = run  # what `ag-run` says
        self._services = services
        self._method = method
        self._presented = presented
        self._admission = admission
        self._version = services.access.version
        self._ctx: Context | None = None

    def enter(self, repo: str, *, counted: bool = True) -> None:
        """Checks the operation's capability on the repository, if it has one.

        A page makes several calls, and only one is `counted` against the repository's rate.
        """
        self.confirm()
        services, principal = self._services, self._admission.principal
        if self._method.capability:
            capability = self._method.capability
            self._ctx = enter_repo(services, principal, repo, capability, self._run, counted)
        else:
            run = "" if self._method.is_open else self._run
            principal = acting_as(services.database.inline, principal, run, "")
            self._ctx = Context(services.repos, services.access, principal)
        if self._method.name in WAITING:
            self._ctx.confirm = self.confirm

    async def call(self, request: Any, timeout_ms: int | None) -> Any:
        """A call that may change something runs to its end, even past its deadline."""
        repos = self._services.repos
        run = partial(OPERATIONS[self._method.name], self._ctx, request)
        timeout_ms = timeout_ms or repos.settings.default_deadline_ms
        if self._method.verb != "GET" and self._method.name not in WAITING:
            return await within(timeout_ms, partial(repos.to_the_end, run))
        response = await within(timeout_ms, run)
        self.confirm()  # a long poll can outlast its credential
        return response

    async def upload(self, requests: AsyncGenerator[Any, None]) -> Any:
        async with aclosing(self._while_allowed(requests)) as allowed:
            return await OPERATIONS[self._method.name](self._ctx, allowed)

    def download(self, request: Any) -> AsyncGenerator[Any, None]:
        return self._while_allowed(OPERATIONS[self._method.name](self._ctx, request))

    def subscribe(self, request: Any, exchange: Exchange) -> Subscription:
        assert isinstance(self._ctx, RepoContext)
        subscription = Subscription(self._ctx, request, self.confirm, exchange.cutoff)
        exchange.cleanups.append(subscription.end)
        # A client that is cut off before its first event resumes from here, and misses none.
        exchange.headers.append((b"ag-after-seq", b"%d" % subscription.after_seq))
        return subscription

    def confirm(self) -> int:
        """Refuses if the credential or its role has ended. Gives the time when that is due."""
        services, access = self._services, self._services.access
        if access.version != self._version or services.clock() >= self._admission.valid_until:
            need = Need.BROWSER if self._presented.cookie else need_of(self._method)
            admission = access.gate.admit(need, self._presented)
            if isinstance(self._ctx, RepoContext):
                ctx = Context(services.repos, access, admission.principal)
                ctx.in_repo(self._ctx.repo.name, self._method.capability)
            if self._ctx:
                self._ctx.principal = admission.principal._replace(
                    run_id=self._ctx.principal.run_id
                )
            self._admission, self._version = admission, access.version
        return self._admission.valid_until

    async def _while_allowed(self, messages: AsyncGenerator[T, None]) -> AsyncGenerator[T, None]:
        async with aclosing(messages):
            async for message in messages:
                self.confirm()
                yield message
