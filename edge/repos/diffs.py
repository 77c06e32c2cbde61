"""Tree.Diff, and what a proposal is compared with."""

from edge.common.agwp import agwp_pb2 as pb
from edge.core.errors import Code, Refusal
from edge.repos import revisions
from edge.repos.context import RepoContext, operation
from edge.repos.limits import invalid
from edge.repos.proposals import existing_proposal
from edge.repos.reading import first_parent, path_to_read, read, tree_of
from storage import repos, streams
from storage.database import Db
from storage.git import diff, log
from storage.git.program import GitFailed
from storage.git.repository import EMPTY_TREE, Git
from storage.proposals import Proposal
from storage.repos import Repo

DEFAULT_CONTEXT, MOST_CONTEXT = 3, 100
MOST_FILES = 500
MOST_BYTES = 4 * 2**20
# They become one command line.
_MOST_PATHS, _MOST_PATH_BYTES = 1000, 100_000


@operation("Tree.Diff")
async def compare(ctx: RepoContext, request: pb.DiffRequest) -> pb.DiffResponse:
    if len(request.paths) > _MOST_PATHS:
        raise invalid(f"paths: at most {_MOST_PATHS}.")
    paths = [path_to_read(path, f"paths[{index}]") for index, path in enumerate(request.paths)]
    if sum(map(len, paths)) > _MOST_PATH_BYTES:
        raise invalid(f"paths: at most {_MOST_PATH_BYTES} bytes in all.")
    first_path = path_to_read(request.start, "start")
    new = await revisions.resolve_or_empty(ctx, request.to, "to")
    start = getattr(request, "from")
    old = "" if start == EMPTY_TREE else None
    if start and old is None:
        old = await revisions.resolve_or_empty(ctx, start, "from")

    def look(git: Git) -> pb.DiffResponse:
        files, next_start = diff.file_diffs(
            git,
            tree_of(git, first_parent(git, new) if old is None else old),
            tree_of(git, new),
            paths if all(paths) else [],  # the root holds all the others
            context=min(request.context or DEFAULT_CONTEXT, MOST_CONTEXT),
            most_files=min(request.most_files or MOST_FILES, MOST_FILES),
            most_bytes=MOST_BYTES,
            start=first_path,
            find_renames=request.find_renames,
        )
        shown = [pb.FileDiff(**file._asdict()) for file in files]
        truncated = bool(next_start) or not all(file.patch for file in files)
        return pb.DiffResponse(files=shown, truncated=truncated, next_start=next_start)

    try:
        return await read(ctx, look)
    except GitFailed as failure:
        if "No such path" not in failure.stderr:
            raise
        raise Refusal(Code.not_found, "start: that file is not in this diff.") from None


@operation("Proposal.ForkPoint")
async def fork_point(ctx: RepoContext, request: pb.ProposalRequest) -> pb.ForkPointResponse:
    proposal = existing_proposal(ctx.db, ctx.repo.id, request.id)
    if not repos.generation(ctx.db, ctx.repo.id, proposal.head):
        raise Refusal(Code.not_found, "Garbage collection has deleted this proposal's commits.")
    onto = await ctx.read(lambda db: _stream_without(db, ctx.repo, proposal))
    bases = await read(ctx, lambda git: log.merge_bases(git, onto, proposal.head)) if onto else []
    return pb.ForkPointResponse(base=bases[0] if bases else EMPTY_TREE, head=proposal.head)


def _stream_without(db: Db, repo: Repo, proposal: Proposal) -> str:
    """Its stream's head before any landing of it. If that is gone, the default stream's."""
    if landed := proposal.integrated_as:
        reason = f"integrate {proposal.id}"  # no move has it if the stream held the commits already
        before = streams.head_before(db, repo.id, proposal.stream, reason)
        head = landed if before is None else before
        if not head or repos.generation(db, repo.id, head):
            return head
    stream = streams.by_name(db, repo.id, proposal.stream)
    stream = stream or streams.by_name(db, repo.id, repo.default_stream)
    return stream.head if stream else ""
