"""Tree.Diff."""

from edge.common.agwp import agwp_pb2 as pb
from edge.repos import revisions
from edge.repos.context import RepoContext, operation
from edge.repos.limits import invalid
from edge.repos.reading import first_parent, path_to_read, read, tree_of
from storage.git import diff
from storage.git.repository import EMPTY_TREE, Git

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

    return await read(ctx, look)
