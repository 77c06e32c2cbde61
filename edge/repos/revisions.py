"""Turns a revision into a changeset's id. Only such ids, never a caller's text, reach `git`."""

import re

from edge.common.git_ids import FULL_ID
from edge.core.errors import Code, Refusal
from edge.repos.context import RepoContext
from edge.repos.limits import invalid
from storage import names, repos, streams
from storage.git.repository import Git

_REVISION = re.compile(r"([^~^\0]{1,255})((?:[~^][0-9]{0,6}){0,32})")
_ID_PREFIX = re.compile(r"[0-9a-f]{6,40}")
_PROPOSAL_PREFIX = re.compile(r"prop_[0-9a-f]+")


async def resolve(ctx: RepoContext, revision: str, field: str, *, or_default: bool = False) -> str:
    """A published changeset."""
    if changeset := await resolve_or_empty(ctx, revision, field, or_default=or_default):
        return changeset
    raise Refusal(Code.not_found, f"{field}: that has no changeset yet.")


async def resolve_or_empty(
    ctx: RepoContext, revision: str, field: str, *, or_default: bool = False
) -> str:
    """Like `resolve`, but a stream or workspace with no changeset yet gives ''."""
    if not (revision or or_default):
        raise invalid(f"{field}: required.")
    if not (parsed := _REVISION.fullmatch(revision or ctx.repo.default_stream)):
        raise invalid(
            f"{field}: expected a changeset, proposal, stream, tag or @workspace, then ~N or ^N."
        )
    name, steps = parsed.groups()
    if (start := _named(ctx, name, field)) is None:
        raise Refusal(Code.not_found, f"{field}: nothing in {ctx.repo.name} has that name.")
    if not steps:
        return start
    if reached := start and await ctx.git(lambda git: _walk(git, start, steps)):
        return reached
    raise Refusal(Code.not_found, f"{field}: the history does not go back that far.")


def _named(ctx: RepoContext, name: str, field: str) -> str | None:
    db, repo_id = ctx.db, ctx.repo.id
    # A whole id comes first, so that no branch can be named to stand in for a commit.
    if FULL_ID.fullmatch(name):
        return name if repos.generation(db, repo_id, name) else None
    if name.startswith("@") and (head := names.workspace_head(db, repo_id, name[1:])) is not None:
        return head
    found = []
    if _PROPOSAL_PREFIX.fullmatch(name):
        found = names.heads_of_proposals_starting(db, repo_id, name)
    if not found:
        if stream := streams.by_name(db, repo_id, name):
            return stream.head
        if tagged := names.tagged_changeset(db, repo_id, name):
            return tagged
        if _ID_PREFIX.fullmatch(name):
            found = repos.changesets_starting(db, repo_id, name)
    if len(found) > 1:
        raise invalid(f"{field}: more than one id starts with that.")
    # GC may have taken a closed proposal's head.
    return found[0] if found and repos.generation(db, repo_id, found[0]) else None


def _walk(git: Git, changeset: str, steps: str) -> str:
    """`steps` has matched `_REVISION`, so it holds only ~, ^ and digits."""
    found = git.run("rev-parse", "--verify", "--quiet", changeset + steps, allow=(0, 1))
    return found.stdout.decode().strip()
