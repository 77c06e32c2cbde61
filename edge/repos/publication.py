"""Publication: uploaded commits become changesets, once their whole history is found sound."""

from collections.abc import Callable

import trio

from edge.common.agwp import agwp_pb2 as pb
from edge.common.git_ids import FULL_ID
from edge.common.tokens import new_id
from edge.core.errors import Code, Refusal
from edge.repos import limits, revisions
from edge.repos.context import RepoContext, operation
from edge.repos.edit import Edit
from edge.repos.keyed import Keyed
from edge.repos.limits import invalid
from edge.repos.objects import refusing_damage
from storage import operations, repos
from storage.git import check_history
from storage.git.check_history import Bounds, Incomplete, Rejected

_BOUNDS = Bounds(
    changesets=limits.MAX_PUBLISHED_AT_ONCE,
    parents=16,
    files_changed=limits.MAX_CHANGESET_OPS,
    message_bytes=limits.MAX_MESSAGE_BYTES,
)
_MISSING_LISTED = 100  # they travel in a gRPC trailer


def _is_published(ctx: RepoContext) -> Callable[[str], bool]:
    """For work that `ctx.git` runs."""
    return lambda oid: bool(trio.from_thread.run_sync(repos.generation, ctx.db, ctx.repo.id, oid))


async def published_head(ctx: RepoContext, revision: str, field: str) -> str:
    """Resolves a revision, which may be an uploaded commit. The caller holds `keeping_objects`."""
    if not FULL_ID.fullmatch(revision) or repos.generation(ctx.db, ctx.repo.id, revision):
        return await revisions.resolve(ctx, revision, field)
    publication = await _publish(ctx, revision, _keyed(ctx, revision, ""))
    if publication.state == "rejected":
        raise invalid(f"{field}: that cannot be published. {publication.reason}")
    return revision


@operation("Object.Publish")
async def publish(ctx: RepoContext, request: pb.PublishRequest) -> pb.Publication:
    head, keyed = request.head, _keyed(ctx, request.head, request.idempotency_key)
    if earlier := keyed.earlier(ctx.db):
        return pb.Publication.FromString(earlier.answer)
    async with ctx.keeping_objects():
        if not FULL_ID.fullmatch(head):
            head = await revisions.resolve(ctx, head, "head")
        return await _publish(ctx, head, keyed)


@operation("Object.GetOperation")
async def get_operation(ctx: RepoContext, request: pb.GetOperationRequest) -> pb.Operation:
    if request.operation_id:
        found = operations.by_id(ctx.db, ctx.repo.id, request.operation_id)
    elif request.idempotency_key:
        found = operations.by_key(ctx.db, ctx.repo.id, ctx.actor, request.idempotency_key)
    else:
        raise invalid("operation_id or idempotency_key: required.")
    if not found:
        raise Refusal(Code.not_found, "No operation has that id, or that key from you.")
    message = pb.Operation(
        operation_id=found.id,
        kind=found.kind,
        state=found.state,
        actor=found.actor,
        stream=found.stream,
        created_at_ms=found.created_ts,
        updated_at_ms=found.updated_ts,
    )
    if found.kind == "integrate":
        message.integration.ParseFromString(found.answer)
    elif found.kind == "publish":
        message.publication.ParseFromString(found.answer)
    else:
        head = pb.Proposal.FromString(found.answer).head
        message.publication.MergeFrom(
            pb.Publication(operation_id=found.id, state="published", head=head)
        )
    return message


def _keyed(ctx: RepoContext, head: str, key: str) -> Keyed:
    return Keyed.of(ctx.repo.id, ctx.actor, key, "publish", head)


async def _publish(ctx: RepoContext, head: str, keyed: Keyed) -> pb.Publication:
    """A missing object is an error and is not recorded, so the same key works after its upload."""
    answer = pb.Publication(operation_id=new_id("op_"), state="published", head=head)
    commits: check_history.NewCommits = []

    def record(edit: Edit) -> pb.Publication:
        if earlier := keyed.earlier(edit.db):
            return pb.Publication.FromString(earlier.answer)
        answer.new_changesets = repos.add_changesets(edit.db, edit.repo.id, commits)
        _record(edit, keyed, answer)
        return answer

    # Of two calls for one head, one does the work and reports it.
    async with ctx.repos.turn("publication", ctx.repo.id, head):
        try:
            with refusing_damage():
                commits, answer.new_blobs = await ctx.git(
                    lambda git: check_history.admit(git, head, _is_published(ctx), _BOUNDS)
                )
        except Incomplete as incomplete:
            raise _upload_first(incomplete.missing) from None
        except Rejected as rejected:
            answer.state, answer.reason = "rejected", str(rejected)
        return await ctx.write(record)


def _upload_first(missing: list[str]) -> Refusal:
    others = f" and {len(missing) - 1} more" if missing[1:] else ""
    message = f"The history needs object {missing[0]}{others}. Upload what is missing, and retry."
    return Refusal(Code.object_missing, message, missing=",".join(missing[:_MISSING_LISTED]))


def _record(edit: Edit, keyed: Keyed, answer: pb.Publication) -> None:
    operation_id, head = answer.operation_id, answer.head
    if answer.state == "rejected":
        edit.audit("publish.reject", head, operation_id=operation_id, reason=answer.reason)
    elif answer.new_changesets:
        counts = {"new_changesets": answer.new_changesets, "new_blobs": answer.new_blobs}
        edit.audit("changeset.publish", head, operation_id=operation_id, **counts)
    keyed.record(edit, operation_id, answer.state, answer.SerializeToString())
