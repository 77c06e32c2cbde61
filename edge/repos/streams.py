"""StreamService: branches, their compare-and-swap, and their reflog."""

import pygit2
import trio

from edge.common.agwp import agwp_pb2 as pb
from edge.common.times import SECOND
from edge.core.errors import Code, Refusal
from edge.repos import revisions
from edge.repos.context import RepoContext, operation
from edge.repos.direct_moves import landed_directly, watched_streams
from edge.repos.edit import Edit, over_quota
from edge.repos.limits import MAX_WAIT_MS, bounded_text, invalid, page_size
from storage import names, streams
from storage.streams import Stream

_LONGEST_NAME = 250  # bytes; a ref is a file
_LONGEST_REASON = 1000


def checked_ref_name(name: str, field: str) -> str:
    """Any printable name that Git takes for a branch or a tag."""
    bounded_text(name, field, _LONGEST_NAME, required=True)
    if not name.isprintable():  # it could pass for another name
        raise invalid(f"{field}: holds a character that cannot be printed.")
    is_valid = pygit2.reference_is_valid_name(names.HEADS + name)
    if not is_valid or name.startswith("-") or name in ("HEAD", "@"):
        raise invalid(f"{field}: Git does not allow that name for a branch or tag.")
    if name.startswith("refs/"):  # Git would send `git push origin HEAD:refs/for/main` there
        raise invalid(f"{field}: a branch's or tag's name cannot start with refs/.")
    return name


def stream_message(stream: Stream) -> pb.Stream:
    return pb.Stream(
        name=stream.name,
        head=stream.head,
        version=stream.version,
        created_at_ms=stream.created_ts,
        created_by=stream.created_by,
        policy_version=stream.policy_version,
    )


def add_stream(edit: Edit, name: str, head: str) -> Stream:
    """With an empty `head`, the stream has none."""
    db, repo = edit.db, edit.repo
    if streams.by_name(db, repo.id, name):
        raise Refusal(Code.already_exists, "There is already a stream with that name.", stream=name)
    if other := names.in_the_way(db, "streams", repo.id, name):
        message = f"Git cannot keep a branch with that name beside {other}."
        raise Refusal(Code.already_exists, message, stream=other)
    if repo.max_streams and streams.count(db, repo.id) >= repo.max_streams:
        raise over_quota(f"{repo.max_streams} streams")
    version = streams.last_version(db, repo.id, name)
    streams.add(db, repo.id, Stream(name, "", version, edit.actor, edit.now))
    if head:
        return edit.move_stream(edit.stream(name), head, "stream.create", "created")
    edit.audit("stream.create", name)
    return edit.stream(name)


@operation("Stream.List")
async def list_streams(ctx: RepoContext, _request: pb.RepoRequest) -> pb.ListStreamsResponse:
    found = await ctx.read(lambda db: streams.every(db, ctx.repo.id))
    reached = (stream for stream in found if ctx.reaches_stream(stream.name))
    return pb.ListStreamsResponse(streams=map(stream_message, reached))


@operation("Stream.Create")
async def create(ctx: RepoContext, request: pb.CreateStreamRequest) -> pb.Stream:
    name = checked_ref_name(request.name, "name")
    ctx.require_stream(name)
    async with ctx.keeping_objects(), ctx.turn(name):
        head = request.from_rev and await revisions.resolve(ctx, request.from_rev, "from_rev")
        may_skip_policy = ctx.can("stream.cas")

        def add(edit: Edit) -> Stream:
            stream = add_stream(edit, name, head)
            if head and stream.policy_version and not may_skip_policy:
                message = "That name has a policy, so giving it a head needs stream.cas."
                raise Refusal(Code.forbidden, message)
            return stream

        return stream_message(await ctx.write(add))


@operation("Stream.ReadHead")
async def read_head(ctx: RepoContext, request: pb.ReadHeadRequest) -> pb.Stream:
    stream = ctx.stream(request.stream)
    if request.wait_ms > 0:
        with trio.move_on_after(min(request.wait_ms, MAX_WAIT_MS) / SECOND):
            while stream.version <= request.wait_version_gt and not ctx.repos.is_stopping:
                await ctx.repos.next_change(ctx.repo.id)
                stream = ctx.stream(request.stream)
    return stream_message(stream)


@operation("Stream.CompareAndSwap")
async def compare_and_swap(ctx: RepoContext, request: pb.CompareAndSwapRequest) -> pb.Stream:
    reason = bounded_text(request.reason, "reason", _LONGEST_REASON)
    if request.force:
        ctx.require("stream.force")
    async with ctx.keeping_objects(), ctx.turn(request.stream):
        stream = ctx.stream(request.stream)
        new_head = await revisions.resolve(ctx, request.new_head, "new_head")
        _refuse_if_moved(stream, request)
        forced = not await ctx.git(lambda git: git.is_ancestor(stream.head, new_head))
        if forced and not request.force:
            message = (
                "The new head does not contain the old one. Send `force` to rewrite the stream."
            )
            raise Refusal(Code.failed_precondition, message, stream=stream.name)
        landed = None
        if not forced and stream.head not in ("", new_head) and stream.name in watched_streams(ctx):
            landed = await landed_directly(ctx, stream.name, stream.head, new_head)

        def move(edit: Edit) -> Stream:
            if landed:
                edit.ledger.landed(landed)
            return edit.move_stream(stream, new_head, "stream.cas", reason, forced=forced)

        return stream_message(await ctx.write(move))


@operation("Stream.Reflog")
async def reflog(ctx: RepoContext, request: pb.ReflogRequest) -> pb.ReflogResponse:
    name, limit = request.stream, page_size(request.limit)
    moves = await ctx.read(lambda db: streams.reflog(db, ctx.repo.id, name, limit))
    if not (moves and ctx.reaches_stream(name)):  # a deleted stream's moves can still be read
        ctx.stream(name)
    return pb.ReflogResponse(entries=(pb.ReflogEntry(**move._asdict()) for move in moves))


def _refuse_if_moved(stream: Stream, request: pb.CompareAndSwapRequest) -> None:
    """A request that expects neither a version nor a head expects version 0."""
    checks_version = request.expected_version or not request.expected_head
    if (checks_version and request.expected_version != stream.version) or (
        request.expected_head and request.expected_head != stream.head
    ):
        message = f"The stream is at version {stream.version}. Read it again, and retry."
        raise Refusal(
            Code.stream_moved, message, stream=stream.name, head=stream.head, version=stream.version
        )
