"""Gives the room's advice to an agent that edits or previews without a hook."""

from collections.abc import Sequence
from functools import cache, partial

import trio

from edge.access import membership
from edge.common.advice import advise
from edge.common.agwp import agwp_pb2 as pb
from edge.common.hosted_wording import landed_part
from edge.common.identities import principal_of
from edge.common.known_work import drop_known_work
from edge.common.levels import Intent
from edge.common.paths import match_key, with_ancestors
from edge.common.shapes import Check
from edge.join import landing_notices
from edge.join.checks import hosted_on
from edge.join.readers import Reader, developer_key
from edge.repos.context import RepoContext
from edge.repos.policy.scopes import Covered
from edge.rooms.check import check_for
from edge.rooms.naming import Person
from edge.rooms.requests import CheckQuery
from edge.rooms.service import Rooms
from edge.rooms.visit import Visit
from storage import branches, claims, hosted, repos, rooms, touches
from storage.branches import BranchFile
from storage.database import Db
from storage.git.repository import Git
from storage.proposals import Proposal
from storage.touches import Touch
from storage.workspaces import Workspace

# So few are each checked, on the event loop. Of more, only those that someone else is in.
_FEW_PATHS = 8
_MOST_CHECKED = 100
# The answer goes into a model's context.
MOST_ADVICE = 20
# No developer's edit is in this tree, not even one that named no checkout.
_CHECKOUT, _UNNAMED = "hosted", "unnamed"


async def advice(
    ctx: RepoContext, all_rooms: Rooms, subject: Workspace | Proposal, paths: Sequence[str]
) -> list[pb.RoomAdvice]:
    room = rooms.by_repo(ctx.db, ctx.repo.name)
    if not (room and membership.is_member(ctx.db, ctx.principal, room)):
        return []
    maker = subject.owner if isinstance(subject, Workspace) else subject.author
    reader = Reader([match_key(ctx.actor), match_key(maker)], "exclusive leases")

    def read(db: Db) -> tuple[dict[str, Check], int]:
        return _checks(all_rooms.visit(db, room), ctx.repo.id, reader, paths)

    database, visit = ctx.repos.database, all_rooms.visit(ctx.db, room)
    checks, unchecked = (
        database.read_inline(read) if len(paths) <= _FEW_PATHS else await database.read(read)
    )
    intents = {path: Intent(path, None, _CHECKOUT) for path in checks}
    if any(map(_names_a_commit, checks.values())):
        async with ctx.keeping_objects():
            await ctx.git(partial(_drop_known_work, ctx, subject.head, checks, intents))
    advised = [advise(checks[path], intent, visit.now) for path, intent in intents.items()]
    loudest = sorted(filter(None, advised), key=lambda one: -one["severity"])
    given = [
        pb.RoomAdvice(path=one["file"], level=one["level"], text=one["text"])
        for one in loudest[:MOST_ADVICE]
    ]
    if more := len(loudest[MOST_ADVICE:]) + unchecked:
        text = f"[AgentMash: PARALLEL EDIT] Others are also in {more} more of these files."
        given.append(pb.RoomAdvice(level="parallel", text=text))
    if isinstance(subject, Workspace):
        return await _news_for(ctx, visit, subject) + given
    return given


async def _news_for(ctx: RepoContext, visit: Visit, workspace: Workspace) -> list[pb.RoomAdvice]:
    due = [
        notice
        for notice in landing_notices.due(visit, [developer_key(workspace.owner)], None)
        if (notice.place_kind, notice.place) == ("workspace", workspace.name)
    ]
    if not (landed := due and await landing_notices.tell(ctx.repos.database, visit, due, None)):
        return []
    told = landed_part(landed, hints=True)
    return [pb.RoomAdvice(path=landed[0]["paths"][0], level=told["level"], text=told["text"])]


def _checks(
    visit: Visit, repo_id: int, reader: Reader, paths: Sequence[str]
) -> tuple[dict[str, Check], int]:
    """By path. Also gives the number of busy paths that it left unchecked."""
    names = {name for one in reader.selves for name in (developer_key(one), principal_of(one))}
    keys = {key for name in names for key in visit.names.person(name).keys}
    asker = Person("", (*keys, *reader.selves))
    if len(paths) > _FEW_PATHS:
        paths = _busy(visit, repo_id, reader, asker, paths)
    checks = {}
    for path in paths[:_MOST_CHECKED]:
        query = CheckQuery.model_construct(file_path=path, memory=True)
        checks[path] = check_for(visit, query, asker)
        for holder in checks[path]["holders"]:
            holder["checkout_id"] = holder["checkout_id"] or _UNNAMED
        checks[path]["hosted"] = hosted_on(visit, repo_id, path, reader)
    return checks, len(paths) - len(checks)


def _busy(
    visit: Visit, repo_id: int, reader: Reader, asker: Person, paths: Sequence[str]
) -> list[str]:
    """The paths that someone else is in. One stands for all under a lease or a claim."""
    db, room_id = visit.db, visit.room.id
    by_key = {match_key(path): path for path in paths}
    others = [work for work in hosted.current(db, repo_id, visit.now) if reader.hears_of(db, work)]
    covered = Covered(paths)
    leases = sorted((work for work in others if work.scope), key=lambda work: -work.exclusive)
    busy = [covered.first_under(lease.scope) for lease in leases]

    _, since = visit.window(visit.settings.window_minutes)
    edits: tuple[Touch | BranchFile, ...] = (
        *touches.on_paths(db, room_id, since, by_key),
        *branches.open_on_paths(db, room_id, visit.memory_start, by_key),
    )
    busy += [by_key[edit.path_key] for edit in edits if edit.developer_key not in asker.keys]
    theirs = {work.id for work in others}
    files = hosted.files_among(db, repo_id, by_key)
    busy += [by_key[file.path_key] for file in files if file.work_id in theirs]

    if claimed := [
        match_key(path)
        for claim in claims.live(db, room_id, visit.now)
        if claim.developer_key not in asker.keys
        for path in claim.paths
    ]:
        under = {folder: by_key[key] for key in reversed(by_key) for folder in with_ancestors(key)}
        busy += map(under.get, claimed)
    return list(dict.fromkeys(filter(None, busy)))


def _names_a_commit(check: Check) -> bool:
    return any(
        work.get("commit") for work in (*check["holders"], *check["unmerged"], *check["hosted"])
    )


def _drop_known_work(
    ctx: RepoContext, head: str, checks: dict[str, Check], intents: dict[str, Intent], git: Git
) -> None:
    @cache
    def is_known(commit: str) -> bool:
        found = trio.from_thread.run_sync(repos.changesets_starting, ctx.db, ctx.repo.id, commit)
        return len(found) == 1 and git.is_ancestor(found[0], head)

    for path, check in checks.items():
        drop_known_work(check, intents[path], is_known)
