"""Keeps a repository's open work where checks find it, and tells its room of each change."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property

from edge.common.cleaning import scrub_line
from edge.common.identities import principal_of, run_of
from edge.common.paths import match_key
from edge.common.quoting import TASK
from edge.common.shapes import HostedKind
from edge.common.times import DAY
from edge.core.clock import NEVER
from edge.join import finding, landed_branches, landing_notices
from edge.join.landing_notices import Overlap, overlaps_in_checkouts, place_of
from edge.join.showing import with_its_files
from edge.repos.edit import Edit
from edge.repos.footprints import MOST_FILES, Footprint
from edge.repos.room_side import Landed
from edge.rooms.service import Rooms
from edge.rooms.visit import Change
from storage import hosted, notices, rooms, runs, tasks
from storage.hosted import Work, WorkFile
from storage.leases import Lease
from storage.proposals import Proposal
from storage.workspaces import Workspace

# Nothing ends a workspace whose agent has crashed, so one that is left alone stops warning.
_WORKSPACE_MS = 7 * DAY
_FILES_IN_A_FRAME = 8


class Ledger:
    """Works inside the edit's transaction."""

    def __init__(self, edit: Edit, all_rooms: Rooms) -> None:
        self._edit, self._rooms = edit, all_rooms
        self._db, self._repo_id, self._now = edit.db, edit.repo.id, edit.now

    def lease_changed(self, lease: Lease) -> None:
        work = self._find("lease", lease.id)
        if work and lease.end_reason:
            self._end(work, lease.end_reason)
        elif work:
            self._announce(self._save(work._replace(expires_ts=lease.expires_at_ms)), "extended")
        elif not lease.end_reason:
            task = self._task_of(lease.holder, lease.task_id, by_its_leases=False)
            work = Work("lease", lease.id, lease.holder, task, self._now, lease.expires_at_ms)
            work = self._save(work._replace(scope=lease.scope, exclusive=lease.exclusive))
            finding.index_scope(self._db, self._repo_id, work)
            self._announce(work, "leased")

    def workspace_moved(self, workspace: Workspace, footprint: Footprint, *, synced: bool) -> None:
        # Any run of its agent may go on with a workspace, and it is then that run's work.
        actor, owner = self._edit.actor, workspace.owner
        identity = actor if principal_of(actor) == principal_of(owner) else owner
        task, expires = self._task_of(identity), self._now + _WORKSPACE_MS
        work = Work("workspace", workspace.name, identity, task, self._now, expires)
        work = work._replace(stream=workspace.stream, head=workspace.head)
        self._record(work, footprint, "updated" if synced else "edited")
        if synced:
            self._drop_notices(work)

    def workspace_deleted(self, name: str) -> None:
        if work := self._find("workspace", name):
            self._end(work, "deleted")

    def proposal_moved(self, proposal: Proposal, footprint: Footprint) -> None:
        earlier = self._find("proposal", proposal.id)
        task = earlier.task if earlier else ""
        for same in hosted.at_heads(self._db, self._repo_id, proposal.stream, [proposal.head]):
            if same.kind == "workspace":
                task = task or same.task
                self._end(same, "proposed")
        task = self._title_of(proposal.task_id) or task or self._task_of(proposal.author)
        title = scrub_line(proposal.title, TASK)
        work = Work("proposal", proposal.id, self._edit.actor, task, self._now, NEVER, title)
        work = work._replace(stream=proposal.stream, head=proposal.head)
        self._record(work, footprint, "updated" if earlier else "proposed")

    def proposal_closed(self, proposal: Proposal) -> None:
        if work := self._find("proposal", proposal.id):
            self._end(work, "closed")

    def stream_reached(self, stream: str, head: str) -> None:
        for work in hosted.at_heads(self._db, self._repo_id, stream, [head]):
            self._end(work, "landed")

    def landed(self, landed: Landed) -> None:
        contents, authors = landed.contents, {landed.author}
        if own := self._find("proposal", landed.proposal):
            contents = {file.path_key: file.content for file in hosted.files_of(self._db, own.id)}
            authors.add(own.identity)
            self._end(own, "landed")
        for work in hosted.at_heads(self._db, self._repo_id, landed.stream, landed.arrival.commits):
            self._end(work, "landed")
        path_keys = [match_key(path) for path in landed.changed_paths[:MOST_FILES]]
        files = defaultdict(list)
        for file in hosted.files_among(self._db, self._repo_id, path_keys):
            files[file.work_id].append(file)
        overlaps: list[Overlap] = []
        for work_id, shared in files.items():
            work = hosted.by_id(self._db, work_id)
            if work.stream == landed.stream and work.expires_ts > self._now:
                differing = self._take_out_landed(work, shared, contents)
                overlaps += differing if work.identity not in authors else ()
        if not (room := self._room):
            return
        # A push to a side branch may only be someone keeping a copy of their work.
        if (is_default := landed.stream == self._edit.repo.default_stream) or landed.proposal:
            unmerged = landed_branches.settle(room, self._repo_id, landed, path_keys)
            overlaps += overlaps_in_checkouts(room, landed, unmerged, path_keys, is_default)
        landing_notices.leave(room, landed, own.task if own else "", overlaps)

    def _take_out_landed(
        self, work: Work, shared: list[WorkFile], contents: Mapping[str, str]
    ) -> list[Overlap]:
        """Drops the files that have landed just as this work has them, and gives the others."""
        same = {file.path_key for file in shared if contents.get(file.path_key) == file.content}
        if len(same) == work.files:
            self._end(work, "landed")
            return []
        if same:
            hosted.remove_files(self._db, self._repo_id, work.id, same)
            self._announce(self._save(work._replace(files=work.files - len(same))), "updated")
        differing = (file for file in shared if file.path_key not in same)
        return [(place_of(work), file.path_key, file.file_path) for file in differing]

    def _record(self, work: Work, footprint: Footprint, action: str) -> None:
        if footprint.files:
            work = self._save(work._replace(files=footprint.total))
            hosted.set_files(self._db, self._repo_id, work.id, footprint.files)
            self._announce(work, action)
        elif earlier := self._find(work.kind, work.name):
            self._end(earlier, "emptied")

    def _end(self, work: Work, action: str) -> None:
        self._announce(work, action, is_open=False)
        hosted.remove(self._db, work.id)
        if work.kind != "lease":
            self._drop_notices(work)

    def _announce(self, work: Work, action: str, *, is_open: bool = True) -> None:
        if self._room:
            shown = with_its_files(self._db, work, _FILES_IN_A_FRAME, self._now)
            self._room.announce("hosted", action=action, open=is_open, work=shown)

    def _drop_notices(self, work: Work) -> None:
        if self._room:
            notices.remove(self._db, self._room.room.id, place_of(work))

    def _task_of(self, identity: str, task_id: str = "", *, by_its_leases: bool = True) -> str:
        """The title of the task that was named, or else of the run's, or else of the leases'."""
        run = runs.by_id(self._db, run_of(identity)) if run_of(identity) else None
        if title := self._title_of(task_id) or self._title_of(run.task_id if run else ""):
            return title
        if not by_its_leases:
            return ""
        leased = hosted.leased_tasks(self._db, self._repo_id, identity, self._now)
        return leased.pop() if len(leased) == 1 else ""

    def _title_of(self, task_id: str) -> str:
        task = tasks.by_id(self._db, self._repo_id, task_id) if task_id else None
        return scrub_line(task.title, TASK) if task else ""

    def _find(self, kind: HostedKind, name: str) -> Work | None:
        return hosted.by_name(self._db, self._repo_id, kind, name)

    def _save(self, work: Work) -> Work:
        return hosted.save(self._db, self._repo_id, work)

    @cached_property
    def _room(self) -> Change | None:
        room = rooms.by_repo(self._db, self._edit.repo.name)
        return self._rooms.change_to(self._edit.txn, room) if room else None
