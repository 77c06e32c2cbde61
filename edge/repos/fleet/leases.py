"""Leases on paths. An exclusive one keeps others' changes from landing while it is held."""

from edge.common.agwp import agwp_pb2 as pb
from edge.common.identities import principal_of
from edge.common.quoting import PATH, word
from edge.common.times import DAY, iso
from edge.common.tokens import new_id
from edge.core.errors import Code, Refusal
from edge.repos.context import RepoContext, operation
from edge.repos.edit import Edit
from edge.repos.fleet.agents import answers_for
from edge.repos.fleet.once import create_once
from edge.repos.fleet.tasks import existing_task
from edge.repos.limits import invalid, page_size
from edge.repos.policy.scopes import checked_scope, overlap, starts
from storage import leases
from storage.database import Db
from storage.leases import Lease

MOST_ACTIVE = 10_000
# Each reason's audit topic, and how it is told.
_ENDINGS = {
    "released": ("lease.release", "was released by its holder"),
    "revoked": ("lease.release", "was ended by an operator"),
    "run_ended": ("lease.release", "ended with its run"),
    "run_abandoned": ("lease.reap", "ended when its silent run was reaped"),
    "expired": ("lease.expire", "expired"),
}


def end(edit: Edit, lease: Lease, reason: str) -> None:
    released = 0 if reason == "expired" else edit.now
    lease = lease._replace(released_at_ms=released, end_reason=reason)
    leases.update(edit.db, lease)
    edit.ledger.lease_changed(lease)
    _audit(edit, _ENDINGS[reason][0], lease, reason=reason)


@operation("Agent.AcquireLease")
async def acquire(ctx: RepoContext, request: pb.AcquireLeaseRequest) -> pb.AcquireLeaseResponse:
    scope, ttl_ms = checked_scope(request.scope, "scope"), _checked_ttl(request.ttl_ms)

    def grant(edit: Edit) -> pb.AcquireLeaseResponse:
        if request.task_id:
            existing_task(edit.db, edit.repo.id, request.task_id)
        held = leases.around(edit.db, edit.repo.id, starts(scope), edit.now)
        # Two runs of one agent are two holders, since they can undo each other's work too.
        others = [one for one in held if one.holder != edit.actor and overlap(scope, one.scope)]
        if request.exclusive and (rivals := [one for one in others if one.exclusive]):
            raise _conflict(rivals[0])
        if _is_full(edit):
            raise Refusal(Code.quota_exceeded, f"A repository holds {MOST_ACTIVE} leases at most.")
        lease = Lease(
            id=new_id("lease_"),
            scope=scope,
            holder=edit.actor,
            exclusive=request.exclusive,
            fencing_token=leases.next_token(edit.db, edit.repo.id),
            expires_at_ms=edit.now + ttl_ms,
            acquired_at_ms=edit.now,
            task_id=request.task_id,
        )
        leases.add(edit.db, edit.repo.id, lease)
        edit.ledger.lease_changed(lease)
        _audit(edit, "lease.acquire", lease, expires_at_ms=lease.expires_at_ms)
        return pb.AcquireLeaseResponse(lease=_message(lease), overlapping=map(_message, others))

    return await create_once(ctx, request, pb.AcquireLeaseResponse, grant)


@operation("Agent.ListLeases")
async def list_leases(ctx: RepoContext, request: pb.ListLeasesRequest) -> pb.ListLeasesResponse:
    now, limit = ctx.repos.clock(), page_size(request.limit)

    def read(db: Db) -> pb.ListLeasesResponse:
        ended = [] if request.active_only else leases.ended(db, ctx.repo.id, now, limit + 1)
        shown = [*reversed(leases.active(db, ctx.repo.id, now)), *ended[:limit]]
        return pb.ListLeasesResponse(
            leases=(_message(lease.as_of(now)) for lease in shown), truncated=len(ended) > limit
        )

    return await ctx.read(read)


@operation("Agent.ExtendLease")
async def extend(ctx: RepoContext, request: pb.ExtendLeaseRequest) -> pb.Lease:
    ttl_ms = _checked_ttl(request.ttl_ms)

    def record(edit: Edit) -> Lease:
        lease = _active(ctx, edit, request.lease_id)
        if not _holds(ctx, lease):
            raise _not_holder(lease, "extend")
        lease = lease._replace(expires_at_ms=edit.now + ttl_ms)
        leases.update(edit.db, lease)
        edit.ledger.lease_changed(lease)
        return lease

    return _message(await ctx.write(record))


@operation("Agent.ReleaseLease")
async def release(ctx: RepoContext, request: pb.LeaseRequest) -> pb.Empty:
    def record(edit: Edit) -> None:
        lease = _active(ctx, edit, request.lease_id)
        if not answers_for(ctx, lease.holder):
            raise _not_holder(lease, "release")
        end(edit, lease, "released" if _holds(ctx, lease) else "revoked")

    await ctx.write(record)
    return pb.Empty()


def _is_full(edit: Edit) -> bool:
    if leases.count_unended(edit.db, edit.repo.id) < MOST_ACTIVE:
        return False
    return len(leases.active(edit.db, edit.repo.id, edit.now)) >= MOST_ACTIVE


def _active(ctx: RepoContext, edit: Edit, lease_id: str) -> Lease:
    if not (lease := leases.by_id(edit.db, edit.repo.id, lease_id)):
        raise Refusal(Code.not_found, "There is no such lease.", lease=lease_id[:255])
    ctx.require_own_run(lease.holder, "lease")
    if reason := lease.as_of(edit.now).end_reason:
        when = lease.released_at_ms or lease.expires_at_ms
        message = f"{lease.id} {_ENDINGS[reason][1]} at {iso(when)}."
        raise Refusal(Code.not_found, message, lease=lease.id, end_reason=reason, ended_at_ms=when)
    return lease


def _holds(ctx: RepoContext, lease: Lease) -> bool:
    return principal_of(lease.holder) == ctx.principal.identity


def _not_holder(lease: Lease, verb: str) -> Refusal:
    message = f"Only its holder, {lease.holder}, may {verb} {lease.id}."
    return Refusal(Code.failed_precondition, message, lease=lease.id, holder=lease.holder)


def _conflict(rival: Lease) -> Refusal:
    return Refusal(
        Code.lease_conflict,
        f"{rival.holder} holds an exclusive lease on {word(rival.scope, PATH)} "
        f"until {iso(rival.expires_at_ms)}.",
        lease=rival.id,
        holder=rival.holder,
        scope=rival.scope,
        expires_at_ms=rival.expires_at_ms,
    )


def _checked_ttl(ttl_ms: int) -> int:
    if not 0 < ttl_ms <= DAY:
        raise invalid(f"ttl_ms: expected 1 to {DAY}, which is 24 hours.")
    return ttl_ms


def _audit(edit: Edit, topic: str, lease: Lease, **details: object) -> None:
    terms = {"exclusive": bool(lease.exclusive), "fencing_token": lease.fencing_token}
    edit.audit(topic, lease.id, scope=lease.scope, holder=lease.holder, **terms, **details)


def _message(lease: Lease) -> pb.Lease:
    return pb.Lease(**lease._replace(exclusive=bool(lease.exclusive))._asdict())
