"""An agent's run, which keeps its heartbeat and its leases for as long as it is open."""

import copy
import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Self

from edge.client.agwp import AgwpError, Client
from edge.client.agwp.client import Answer
from edge.client.agwp.outages import is_transient, patiently
from edge.client.http import CallFailed
from edge.client.provenance import submit_provenance
from edge.common.identities import principal_of, run_of
from edge.common.quoting import PATH, quoted, word
from edge.common.signing import Signer

log = logging.getLogger("signalbox.run")

# A server may reap a run after 30 seconds of silence, and no sooner.
HEARTBEAT_SECONDS = 10
# How long a crashed agent's paths stay taken, and nearly how long an outage its leases survive.
LEASE_SECONDS = 300
_FIRST_POLL_SECONDS, _LONGEST_POLL_SECONDS = 0.1, 2.0


class Run:
    """Calls made with `client` act as the run. `on_loss` is told what ended against its will."""

    def __init__(
        self,
        client: Client,
        identity: str,
        task_id: str,
        *,
        lease_seconds: float = LEASE_SECONDS,
        on_loss: Callable[[str], object] = log.warning,
        on_beat: Callable[[], object] = lambda: None,
    ) -> None:
        self.identity, self.id, self.task_id = identity, run_of(identity), task_id
        self._agent, self.client = client, copy.copy(client)  # they share connections
        self.client.run_id = self.id
        self._ttl_seconds, self._on_loss, self._on_beat = lease_seconds, on_loss, on_beat
        self._leases: dict[str, Answer] = {}
        self._extended_at = time.time()  # the wall's clock, since it runs while a laptop sleeps
        self._over = threading.Event()
        threading.Thread(target=self._beat, daemon=True).start()

    @classmethod
    def start(cls, client: Client, task_id: str = "", *, agent: str = "", **options: Any) -> Self:
        """Starts a run of the caller's, or takes up the one that its credential is bound to."""
        identity = agent or client.call("Protocol.Whoami")["identity"]
        if run_of(identity):
            return cls(client, identity, task_of(client, identity), **options)
        started = client.call("Agent.StartRun", agent=identity, task_id=task_id)
        return cls(client, started["identity"], task_id, **options)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, *_: object) -> None:
        if kind is None or (isinstance(error, SystemExit) and not error.code):
            self.end()
            return
        with suppress(CallFailed):  # which would hide the first error
            # Only its kind, since an error's own words may hold a secret.
            self.end("failed", f"Stopped by {kind.__name__}.")

    @property
    def is_over(self) -> bool:
        return self._over.is_set()

    @property
    def leases(self) -> list[Answer]:
        return list(self._leases.values())

    def lease(
        self, scopes: Iterable[str], *, exclusive: bool = True, wait_seconds: float = 0
    ) -> list[Answer]:
        """Takes all or none, so that two agents never wait for each other.

        Gives Agent.AcquireLease's answers. Raises `lease_conflict` once the wait is over.
        """
        wanted, rival = sorted(set(scopes)), None
        for _ in _polls(wait_seconds):
            try:
                return self._lease_all(wanted, exclusive)
            except AgwpError as error:
                if error.code != "lease_conflict":
                    raise
                if rival != (rival := error.details["lease"]):
                    log.info("waiting: %s", error)
        return self._lease_all(wanted, exclusive)

    def release(self, lease_ids: Iterable[str]) -> None:
        # All are dropped first, so that any which cannot be released now will lapse.
        for lease_id in [one for one in lease_ids if self._leases.pop(one, None)]:
            with allowing("not_found"):
                self._agent.call("Agent.ReleaseLease", lease_id=lease_id)

    def sign(self, key: Signer, changeset: str, **record: Any) -> Answer:
        """Submits provenance. `record` may have `model`, `rationale`, `checks_run` and the rest."""
        record.setdefault("task_id", self.task_id)
        return submit_provenance(self.client, key, self.identity, changeset, **record)

    def land(self, proposal_id: str, *, wait_seconds: float, finishes_task: bool = True) -> Answer:
        """Enqueues with the run's fencing tokens, and gives the entry once it is settled.

        After `wait_seconds` it is given as it stands, still `queued`.
        """
        proposal = self.client.call("Proposal.Get", id=proposal_id)["proposal"]
        if proposal["state"] == "open":
            with allowing("already_exists"):
                self.client.call(
                    "Integration.Enqueue",
                    proposal=proposal_id,
                    fencing_tokens=[held["fencing_token"] for held in self.leases],
                    finishes_task=finishes_task and bool(self.task_id),
                )

        def look() -> Answer:
            if entry := queue_entry(self.client, proposal["stream"], proposal["id"]):
                return entry
            raise AgwpError(f"{proposal['id']} is not in the queue", "not_found")

        for _ in _polls(wait_seconds):
            if (entry := patiently(look, wait_seconds))["state"] != "queued":
                return entry
        return look()

    def end(self, status: str = "completed", summary: str = "") -> None:
        """Its leases end, and its task opens for others unless that is finished or queued."""
        if self.is_over:
            return
        self._stop()
        ending = {"status": status, "summary": summary, "give_back_task": True}
        with allowing("not_found", "unauthenticated"):  # it has ended already
            self._agent.call("Agent.Complete", run_id=self.id, **ending)

    def keep_up(self) -> int:
        """A heartbeat, and the extensions that are due. Gives the server's time, or 0 if over."""
        try:
            now: int = self._agent.call("Agent.Heartbeat", run_id=self.id)["server_time_ms"]
        except AgwpError as error:
            if is_transient(error):
                raise
            if not self.is_over:
                self._stop()
                self._on_loss(f"The run is over, and its task and leases are lost: {_cause(error)}")
            return 0
        if abs((began := time.time()) - self._extended_at) >= self._ttl_seconds / 6:
            for held in self.leases:
                self.extend(held)
            self._extended_at = began
        return now

    def extend(self, held: Answer) -> bool:
        """False if the lease has been lost."""
        try:
            self._agent.call("Agent.ExtendLease", lease_id=held["id"], ttl_ms=self._ttl_ms())
        except AgwpError as error:
            if is_transient(error):
                raise
            if self._leases.pop(held["id"], None):
                self._on_loss(f"The lease on {word(held['scope'], PATH)} is lost: {_cause(error)}")
            return False
        return True

    def _lease_all(self, scopes: list[str], exclusive: bool) -> list[Answer]:
        terms = {"exclusive": exclusive, "ttl_ms": self._ttl_ms(), "task_id": self.task_id}
        answers: list[Answer] = []
        try:
            for scope in scopes:
                answers.append(
                    answer := self.client.call("Agent.AcquireLease", scope=scope, **terms)
                )
                self._leases[answer["lease"]["id"]] = answer["lease"]
        except CallFailed:
            with suppress(CallFailed):
                self.release(answer["lease"]["id"] for answer in answers)
            raise
        return answers

    def _ttl_ms(self) -> int:
        return round(self._ttl_seconds * 1000)

    def _stop(self) -> None:
        self._over.set()
        self._leases.clear()

    def _beat(self) -> None:
        while not self._over.wait(min(HEARTBEAT_SECONDS, self._ttl_seconds / 5)):
            try:
                self.keep_up()
                self._on_beat()
            except CallFailed:
                pass  # an outage: the next beat tries again
            except RuntimeError:
                if not self.is_over:  # otherwise its client was closed in mid-beat
                    raise


def task_of(client: Client, identity: str) -> str:
    """The task of the running run that `identity` names, or ''."""
    runs = client.each("Agent.ListRuns", agent=principal_of(identity), active_only=True, limit=1000)
    return next((run["task_id"] for run in runs if run["identity"] == identity), "")


def queue_entry(client: Client, stream: str, proposal_id: str) -> Answer | None:
    """The proposal's latest."""
    entries = client.each("Integration.ListQueue", stream=stream)
    return {entry["proposal"]: entry for entry in entries}.get(proposal_id)


@contextmanager
def allowing(*codes: str) -> Iterator[None]:
    try:
        yield
    except AgwpError as error:
        if error.code not in codes:
            raise


def _cause(error: AgwpError) -> str:
    return quoted(str(error), PATH)


def _polls(seconds: float) -> Iterator[None]:
    """Turns for that long, with ever longer sleeps between them."""
    deadline, pause = time.monotonic() + seconds, _FIRST_POLL_SECONDS
    while (left := deadline - time.monotonic()) > 0:
        yield
        time.sleep(min(pause, left))
        pause = min(pause * 1.3, _LONGEST_POLL_SECONDS)
