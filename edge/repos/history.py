"""HistoryService: changesets, and how they descend from each other."""

from collections.abc import Sequence

import trio

from edge.common.agwp import agwp_pb2 as pb
from edge.common.git_ids import FULL_ID
from edge.core.errors import Code, Refusal
from edge.repos import revisions
from edge.repos.context import RepoContext, operation
from edge.repos.limits import MAX_CHANGESET_OPS, Listing, invalid, page_size
from edge.repos.reading import first_parent, from_token, read, tree_of
from edge.repos.trees import file_type
from storage import repos
from storage.git import diff, log
from storage.git.repository import Git
from storage.git.trees import path_text

_MOST_NAMES = 1000  # revisions that are not whole ids, each of which is looked up alone


def changeset_message(ctx: RepoContext, commit: log.Commit, generation: int) -> pb.Changeset:
    return pb.Changeset(
        **commit._asdict(), namespace=ctx.repo.name, generation=generation, published=True
    )


@operation("History.ResolveRev")
async def resolve_rev(ctx: RepoContext, request: pb.ResolveRevRequest) -> pb.ResolveRevResponse:
    return pb.ResolveRevResponse(changeset_id=await revisions.resolve(ctx, request.rev, "rev"))


@operation("History.GetChangeset")
async def get_changeset(ctx: RepoContext, request: pb.GetChangesetRequest) -> pb.Changeset:
    changeset = await revisions.resolve(ctx, request.rev, "rev")
    generation = repos.generation(ctx.db, ctx.repo.id, changeset) or 0

    def look(git: Git) -> pb.Changeset:
        tree = tree_of(git, changeset)
        answer = changeset_message(ctx, log.commits(git, [changeset], 0)[0], generation)
        if request.include_ops:
            _add_ops(git, answer, tree_of(git, first_parent(git, changeset)), tree)
        return answer

    return await read(ctx, look)


@operation("History.MergeBase")
async def merge_base(ctx: RepoContext, request: pb.MergeBaseRequest) -> pb.MergeBaseResponse:
    one = await revisions.resolve(ctx, request.a, "a")
    other = await revisions.resolve(ctx, request.b, "b")
    return pb.MergeBaseResponse(bases=await read(ctx, lambda git: log.merge_bases(git, one, other)))


@operation("History.Ancestors")
async def ancestors(ctx: RepoContext, request: pb.AncestorsRequest) -> pb.AncestorsResponse:
    want, have = list(request.want), list(request.have)
    pages = await trio.to_thread.run_sync(Listing, "ancestors", ctx.repo.id, want, have)
    pinned, start = pages.position(request.page_token, str, int) or (None, 0)
    named = await _resolve_names(ctx, want, have, pinned)

    wanted, had = ({named.get(one, one) for one in side} - {""} for side in (want, have))
    published = await ctx.read(lambda db: repos.generations(db, ctx.repo.id, wanted | had))
    if unknown := wanted - published.keys():
        raise Refusal(Code.not_found, f"want: {min(unknown)} is not in {ctx.repo.name}.")
    if not wanted:
        return pb.AncestorsResponse()
    had &= published.keys()  # a client may have commits that it has never sent

    size = page_size(request.page_size)
    span = range(start, start + size + 1)
    ids = await read(ctx, lambda git: log.ancestors(git, wanted, had, span))
    token = pages.token(" ".join(named.values()), start + size) if len(ids) > size else ""
    return pb.AncestorsResponse(changeset_ids=ids[:size], next_page_token=token)


async def _resolve_names(
    ctx: RepoContext, want: Sequence[str], have: Sequence[str], pinned: str | None
) -> dict[str, str]:
    """What each revision that is not a whole id stood for when the first page was read."""
    fields = {
        revision: field
        for field, side in (("have", have), ("want", want))
        for revision in side
        if not FULL_ID.fullmatch(revision)
    }
    if len(fields) > _MOST_NAMES:
        raise invalid(f"want, have: at most {_MOST_NAMES} may be other than whole ids.")
    if pinned is not None and fields:
        if len(ids := pinned.split(" ")) != len(fields):
            raise invalid("page_token: not from this listing.")
        return {name: oid and from_token(ctx, oid) for name, oid in zip(fields, ids, strict=True)}
    named = {}
    for revision, field in fields.items():
        named[revision] = await revisions.resolve_or_empty(ctx, revision, field)
        await trio.lowlevel.checkpoint()
    return named


def _add_ops(git: Git, changeset: pb.Changeset, old_tree: str, new_tree: str) -> None:
    changes = diff.changes(git, old_tree, new_tree, MAX_CHANGESET_OPS + 1)
    if len(changes) > MAX_CHANGESET_OPS:
        message = f"That changeset has over {MAX_CHANGESET_OPS} ops. Read its tree in pages."
        raise Refusal(Code.too_large, message)
    for change in changes:
        entry = change.after
        if change.status == "deleted":
            changeset.ops.add(path=path_text(entry.name), op="delete")
        else:
            changeset.ops.add(
                path=path_text(entry.name),
                op="put",
                blob_id=entry.oid,
                file_type=file_type(entry),
                executable=entry.executable,
            )
