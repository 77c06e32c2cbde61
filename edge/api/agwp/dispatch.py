"""What every AGWP call goes through once its transport has decoded it."""

from collections.abc import Awaitable, Callable, Sized
from importlib import import_module
from pkgutil import walk_packages
from typing import Any, TypeVar

import trio

from edge import repos
from edge.access.principal import Principal
from edge.access.run_binding import acting_as
from edge.api.services import Services
from edge.common.agwp.methods import Method
from edge.common.times import SECOND
from edge.core.errors import Code, Refusal
from edge.repos.context import Context, RepoContext
from edge.repos.limits import MAX_BATCH, invalid

T = TypeVar("T")

# Importing a module registers its operations.
for _module in walk_packages(repos.__path__, f"{repos.__name__}."):
    import_module(_module.name)
import_module("edge.api.agwp.admin")
import_module("edge.api.agwp.protocol")


def enter_repo(
    services: Services,
    principal: Principal,
    name: str,
    capability: str,
    run: str = "",
    counted: bool = True,
) -> RepoContext:
    ctx = Context(services.repos, services.access, principal).in_repo(name, capability)
    ctx.principal = acting_as(ctx.db, principal, run, name)
    if counted and (rate := ctx.repo.requests_per_second):
        key, now = ("repo", ctx.repo.id), trio.current_time()
        services.buckets.require(key, rate, ctx.repo.burst or rate, now, "This repository")
    return ctx


def take_key(method: Method, request: Any, header: str) -> None:
    """An Idempotency-Key header stands for the request's field."""
    if header and method.has_body and hasattr(request, "idempotency_key"):
        if request.idempotency_key not in ("", header):
            message = "The Idempotency-Key header and idempotency_key do not agree."
            raise Refusal(Code.invalid_request, message)
        request.idempotency_key = header


def refuse_long_list(items: Sized, field: str) -> None:
    """Items are decoded on the event loop, and a request has room for millions."""
    if len(items) > MAX_BATCH:
        raise invalid(f"{field}: at most {MAX_BATCH} items.")


async def within(timeout_ms: int | None, work: Callable[[], Awaitable[T]]) -> T:
    if timeout_ms is None:
        return await work()
    with trio.move_on_after(timeout_ms / SECOND):
        return await work()
    message = f"No answer within {timeout_ms} ms. The operation may still complete."
    raise Refusal(Code.deadline_exceeded, message)
