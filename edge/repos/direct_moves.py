"""A stream that is moved forward by a push or a swap takes in work, as it does by a landing."""

from edge.repos.context import RepoContext
from edge.repos.footprints import arrival, footprint
from edge.repos.room_side import Landed
from storage import hosted
from storage.git.repository import Git


def watched_streams(ctx: RepoContext) -> set[str]:
    """Those that work waits to reach. A push to any other branch pays nothing."""
    return {ctx.repo.default_stream, *hosted.streams_awaited(ctx.db, ctx.repo.id)}


async def landed_directly(ctx: RepoContext, stream: str, old: str, new: str) -> Landed:
    """`new` contains `old`."""
    now = ctx.repos.clock()

    def read(git: Git) -> Landed:
        files = footprint(git, old, new).files
        paths = [file.file_path for file in files.values()]
        contents = {key: file.content for key, file in files.items()}
        brings = arrival(git, old, new, dated=stream == ctx.repo.default_stream)
        return Landed(stream, ctx.actor, new, now, new, paths, brings, contents=contents)

    return await ctx.git(read)
