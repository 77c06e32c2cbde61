"""A runner's hold on one job."""

import logging
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from edge.client.agwp import AgwpError, Client
from edge.client.agwp.outages import is_transient, patiently

log = logging.getLogger("signalbox.runner")

# Long enough to outlast a server's restart. It is also how long a crashed runner holds a job up.
LEASE_MS = 60_000
# Far more often than the lease needs, since a heartbeat is also how a cancelled job is noticed.
HEARTBEAT_SECONDS = 2.0
_LOST = ("not_found", "failed_precondition")
_LONGEST_ERROR = 1000
_SETTLING_SECONDS, _PARTING_SECONDS = 600, 5


class Claim:
    def __init__(self, client: Client, job: Mapping[str, Any], worker: str) -> None:
        self.job, self.lost, self._client = job, threading.Event(), client
        self._fence = {
            "repo": job["repo"],
            "job_id": job["id"],
            "worker": worker,
            "fencing_token": job["attempts"],
        }

    @contextmanager
    def kept(self) -> Iterator[None]:
        done = threading.Event()
        threading.Thread(target=self._beat, args=(done,), daemon=True).start()
        try:
            yield
        finally:
            done.set()

    def complete(self, **fields: Any) -> None:
        self._settle("Execution.CompleteJob", **fields)

    def fail(self, error: str, retry_after_ms: int) -> None:
        error = error[:_LONGEST_ERROR].encode(errors="replace").decode()
        self._settle("Execution.FailJob", error=error, retry_after_ms=retry_after_ms)

    def hand_back(self) -> None:
        """One quick try, since the process is ending."""
        self._client.timeout = _PARTING_SECONDS
        error = "the runner was stopped"
        try:
            self._client.call("Execution.FailJob", **self._fence, error=error, retry_after_ms=1)
            log.info("%s: handed back", self.job["id"])
        except AgwpError as refusal:
            log.warning("%s: not handed back: %s", self.job["id"], refusal)

    def _settle(self, operation: str, **fields: Any) -> None:
        try:
            patiently(
                lambda: self._client.call(operation, **self._fence, **fields), _SETTLING_SECONDS
            )
        except AgwpError as error:
            if error.code not in _LOST and not is_transient(error):
                raise
            log.warning("%s: the answer was not taken: %s", self.job["id"], error)

    def _beat(self, done: threading.Event) -> None:
        while not done.wait(HEARTBEAT_SECONDS):
            try:
                self._client.call("Execution.HeartbeatJob", **self._fence, lease_ms=LEASE_MS)
            except AgwpError as error:
                if not is_transient(error):
                    self.lost.set()
                    return
