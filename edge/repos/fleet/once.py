"""Makes a task, a run or a lease once for each idempotency key."""

from collections.abc import Callable
from typing import Any, TypeVar

from google.protobuf.message import Message

from edge.common.agwp.json_mapping import to_json
from edge.common.times import SECOND
from edge.core import idempotency
from edge.core.clock import NEVER
from edge.repos.context import RepoContext
from edge.repos.edit import Edit

M = TypeVar("M", bound=Message)


async def create_once(
    ctx: RepoContext, request: Any, answer: type[M], create: Callable[[Edit], M]
) -> M:
    """A repeat gets what the first call answered."""
    attempt = None
    if key := request.idempotency_key:
        kind, place = request.DESCRIPTOR.name, f"repo:{ctx.repo.id}"
        lifetime_ms = ctx.repos.settings.idempotency_ttl_secs * SECOND or NEVER
        attempt = idempotency.attempt(key, ctx.actor, place, kind, to_json(request), lifetime_ms)

    def record(edit: Edit) -> idempotency.Outcome:
        return idempotency.once(
            edit.txn, attempt, lambda: idempotency.Outcome(200, create(edit).SerializeToString())
        )

    return answer.FromString((await ctx.write(record)).body)
