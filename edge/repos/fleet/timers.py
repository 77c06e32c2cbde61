"""Ends what has run out: leases, claims on jobs, runs that have gone silent, and old output."""

from functools import partial

from edge.access.principal import Principal
from edge.access.service import Access
from edge.common.agwp import agwp_pb2 as pb
from edge.common.times import DAY, SECOND
from edge.repos.context import RepoContext
from edge.repos.edit import Edit
from edge.repos.fleet import job_claims
from edge.repos.fleet.leases import end as end_lease
from edge.repos.fleet.runs import reap_runs
from edge.repos.service import Repos
from storage import jobs, leases, repos, runs
from storage.database import BATCH_ROWS

TICK_SECONDS = 1
# Long enough to come back to a failure. A busy queue's output would otherwise fill the disk.
_OUTPUT_KEPT_MS = 30 * DAY
_TIMER = Principal("anonymous", "system:timer", "timer")


class Timers:
    def __init__(self, hosted: Repos, access: Access) -> None:
        self._hosted = hosted
        self._context = partial(RepoContext, hosted, access, _TIMER)
        self._started = hosted.clock()

    async def tick(self) -> None:
        db, now = self._hosted.database.inline, self._hosted.clock()
        lapsed = {repo_id for repo_id, _ in leases.lapsed(db, now)}
        for repo_id in lapsed | {job.repo_id for job in jobs.with_lapsed_claim(db, now)}:
            await self._context(repos.by_id(db, repo_id)).write(_record_lapses)
        # No heartbeat could arrive while the server was down, so silence counts from its start.
        silence_ms = self._hosted.settings.stale_run_seconds * SECOND
        if 0 < silence_ms <= now - self._started:
            for repo_id in {run.repo_id for run in runs.silent_since(db, now - silence_ms)}:
                await reap_runs(self._context(repos.by_id(db, repo_id)), pb.ReapRunsRequest())
        # One batch a tick, so that a backlog does not hold up the rest.
        if jobs.has_output_before(db, cutoff := now - _OUTPUT_KEPT_MS):
            write = self._hosted.database.write
            await write(lambda txn: jobs.drop_output_before(txn.db, cutoff, BATCH_ROWS))


def _record_lapses(edit: Edit) -> None:
    for repo_id, lease in leases.lapsed(edit.db, edit.now):
        if repo_id == edit.repo.id:
            end_lease(edit, lease, "expired")
    for job in jobs.with_lapsed_claim(edit.db, edit.now):
        if job.repo_id == edit.repo.id:
            job_claims.expire(edit, job)
