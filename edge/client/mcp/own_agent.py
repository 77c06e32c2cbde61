"""What a session holds in one hosted repository: a run, its task and its leases."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TypeVar

from edge.client.agwp import AgwpError
from edge.client.agwp.client import Answer
from edge.client.mcp.workplace import CannotDo, Workplace
from edge.client.runs import Run, allowing, queue_entry
from edge.common.identities import principal_of
from edge.common.listing import paths_in_words
from edge.common.paths import match_key
from edge.common.quoting import NAME, word
from edge.common.times import SECOND

T = TypeVar("T")

_DEAD_AFTER_MS = 30 * SECOND  # three missed heartbeats
_TASKS_TRIED = 10
_EXIT_WAIT_SECONDS = 1


class OwnAgent:
    """`tell` is given news for the agent's next answer. Use the rest inside `working()`."""

    def __init__(self, place: Workplace, tell: Callable[[str], object]) -> None:
        self.place, self.client, self._tell = place, place.client, tell
        self.run: Run | None = None
        self.task_id = ""  # the run's, until it is finished
        self.last_proposed: dict[str | None, str] = {}  # by branch
        # Open proposals that it has queued, and the leases that each gives up when it lands.
        self._awaited: dict[str, set[str]] = {}
        self._finisher: Answer | None = None  # the last that was queued to finish the run's task
        self._refusals_told: set[int] = set()
        self._lock = threading.Lock()

    @contextmanager
    def working(self) -> Iterator[None]:
        """One tool at a time, and each starts from what is true now."""
        with self._lock:
            if self.run:
                self.run.keep_up()
            self._catch_up()
            try:
                yield
            finally:
                with suppress(AgwpError):
                    self._end_if_idle()

    @property
    def leases(self) -> list[Answer]:
        return self.run.leases if self.run else []

    def take(self, task_id: str | None) -> Answer:
        """Without an id, the oldest ready task that nobody else takes first."""
        if self.task_id and task_id == self.task_id:
            return self.client.call("Agent.GetTask", id=task_id)
        if self.task_id and not self._is_left_to_the_queue():
            raise CannotDo(
                f"You still have {word(self.task_id, NAME)}. First enqueue its proposal, "
                "or call finish_task."
            )
        run = self._past_dead_runs(lambda: self._start(task_id)) if task_id else self._start_next()
        earlier, leases = self.run, self.leases
        handed_over = {lease_id for ids in self._awaited.values() for lease_id in ids}
        self.run, self.task_id, self._finisher = run, run.task_id, None
        if earlier:
            earlier.end(summary=f"Went on to {run.task_id}.")
            self._lease_again([held for held in leases if held["id"] not in handed_over])
        return self.client.call("Agent.GetTask", id=run.task_id)

    def finish(self, *, is_done: bool) -> str:
        """Gives the task's state."""
        task_id = self.task_id
        if is_done:
            self.client.call("Agent.FinishTask", id=task_id, state="done")
        self._end("Finished its task." if is_done else "Gave its task back.")
        return str(self.client.call("Agent.GetTask", id=task_id)["state"])

    def lease(self, scopes: Sequence[str], exclusive: bool) -> list[Answer]:
        """Gives the others' leases that overlap. Those that are held already are kept."""
        run, wanted = self._running(), {match_key(scope): scope for scope in scopes}
        for held in run.leases:
            is_enough = held["exclusive"] or not exclusive
            if is_enough and match_key(held["scope"]) in wanted and run.extend(held):
                del wanted[match_key(held["scope"])]
                for given_up in self._awaited.values():
                    given_up.discard(held["id"])
        answers = self._past_dead_runs(lambda: run.lease(wanted.values(), exclusive=exclusive))
        if exclusive:
            self._let_own_queued_work_pass()
        return list({one["id"]: one for got in answers for one in got["overlapping"]}.values())

    def release(self, scopes: Sequence[str]) -> list[Answer]:
        """Those at or under `scopes`, or all."""
        starts = tuple(f"{match_key(scope).rstrip('/')}/" for scope in scopes) or ""
        chosen = [held for held in self.leases if f"{match_key(held['scope'])}/".startswith(starts)]
        if self.run:
            self.run.release(held["id"] for held in chosen)
        return chosen

    def enqueue(self, proposal: Answer, is_last: bool) -> bool:
        """True if the landing will finish the task."""
        finishes = is_last and self._may_finish(proposal["task_id"])
        self._enqueue(proposal["id"], self._fencing_tokens(), finishes)
        given_up = self._awaited.setdefault(proposal["id"], set())
        if is_last and self.task_id in ("", proposal["task_id"]):
            self._finisher = proposal
            given_up.update(held["id"] for held in self.leases)
        return finishes

    def leave(self) -> None:
        # An agent that is closing gives only a moment, so a tool that hangs is not waited for.
        is_locked = self._lock.acquire(timeout=_EXIT_WAIT_SECONDS)
        try:
            self._end("The session ended.")
        finally:
            if is_locked:
                self._lock.release()

    def _is_left_to_the_queue(self) -> bool:
        entry = self._finisher and self._entry_of(self._finisher)
        return bool(entry and entry["state"] in ("queued", "done"))

    def _may_finish(self, task_id: str) -> bool:
        """The session need not hold the task: work is often mended after it was given back."""
        if not task_id:
            return False
        task = self.client.call("Agent.GetTask", id=task_id)
        is_own = (task["state"], task["owner"]) == ("in_progress", self.place.identity)
        return is_own or task["state"] == "open"

    def _entry_of(self, proposal: Answer) -> Answer | None:
        return queue_entry(self.client, proposal["stream"], proposal["id"])

    def _running(self) -> Run:
        self.run = self.run or self._start("")
        return self.run

    def _start(self, task_id: str) -> Run:
        hooks = {"on_loss": self._tell, "on_beat": self._on_beat}
        return Run.start(self.client, task_id, agent=self.place.identity, **hooks)

    def _start_next(self) -> Run:
        self._end_dead_runs()  # the task of a session that crashed is then ready again
        ready = self.client.call("Agent.ListTasks", ready_only=True, page_size=_TASKS_TRIED)
        for task in ready["tasks"]:
            with allowing("failed_precondition"):
                return self._start(task["id"])
        raise CannotDo("No task is ready to take. list_tasks shows what waits, and who has what.")

    def _past_dead_runs(self, attempt: Callable[[], T]) -> T:
        """What is in the way may be left from a session in this checkout that crashed."""
        try:
            return attempt()
        except AgwpError as error:
            is_held = error.code in ("lease_conflict", "failed_precondition")
            if not (is_held and self._end_dead_runs()):
                raise
        return attempt()

    def _end_dead_runs(self) -> bool:
        own = self.client.each("Agent.ListRuns", agent=self.place.identity, active_only=True)
        if not (others := [run for run in own if not self.run or run["run_id"] != self.run.id]):
            return False
        heard_by = self._running().keep_up() - _DEAD_AFTER_MS
        dead = [run["run_id"] for run in others if run["last_heartbeat_ms"] < heard_by]
        ending = {"status": "failed", "summary": "Its session died.", "give_back_task": True}
        for run_id in dead:
            with allowing("not_found"):  # it has just been reaped
                self.client.call("Agent.Complete", run_id=run_id, **ending)
        return bool(dead)

    def _lease_again(self, leases: list[Answer]) -> None:
        """A lease belongs to one run, and a task needs a new run."""
        for exclusive in (True, False):
            if scopes := [held["scope"] for held in leases if held["exclusive"] == exclusive]:
                try:
                    self.lease(scopes, exclusive)
                except AgwpError:
                    self._tell(f"You no longer hold {paths_in_words(scopes)}. Lease them again.")

    def _fencing_tokens(self) -> list[int]:
        """Those of the checkout's other sessions too, since they all commit from one tree."""
        held = self.client.each("Agent.ListLeases", active_only=True)
        own = (one for one in held if principal_of(one["holder"]) == self.place.identity)
        return [one["fencing_token"] for one in own if one["exclusive"]]

    def _let_own_queued_work_pass(self) -> None:
        """A new lease blocks its holder's own queued proposals, until they carry its token."""
        own = list(self.client.each("Proposal.List", state="open", author=self.place.identity))
        ids = {proposal["id"] for proposal in own}
        queued = [
            entry["proposal"]
            for stream in {proposal["stream"] for proposal in own}
            for entry in self.client.each("Integration.ListQueue", stream=stream)
            if entry["state"] == "queued" and entry["proposal"] in ids
        ]
        tokens = self._fencing_tokens() if queued else []
        for proposal_id in queued:
            with allowing("failed_precondition"):  # it has just landed, or been closed
                self._enqueue(proposal_id, tokens, finishes_task=False)

    def _enqueue(self, proposal_id: str, tokens: list[int], finishes_task: bool) -> None:
        terms = {"fencing_tokens": tokens, "finishes_task": finishes_task}
        with allowing("already_exists"):
            self.client.call("Integration.Enqueue", proposal=proposal_id, **terms)

    def _on_beat(self) -> None:
        if self._lock.acquire(blocking=False):
            try:
                self._catch_up()
            finally:
                self._lock.release()

    def _catch_up(self) -> None:
        """Lets go of what has landed or been finished, so that an idle session blocks nobody."""
        if self.run and self.run.is_over:
            self._end("")
        for proposal_id in list(self._awaited):
            with allowing("not_found"):  # the server was restored from a backup
                self._follow(self.client.call("Proposal.Get", id=proposal_id)["proposal"])
        if self.task_id:
            state = self.client.call("Agent.GetTask", id=self.task_id)["state"]
            if state != "in_progress":
                self._tell(f"Your task {word(self.task_id, NAME)} is {word(state, NAME)}.")
                self.task_id = ""
        self._end_if_idle()

    def _follow(self, proposal: Answer) -> None:
        name = word(proposal["id"], NAME)
        if proposal["state"] == "integrated":
            given_up = self._awaited.pop(proposal["id"]) & {held["id"] for held in self.leases}
            if self.run:
                self.run.release(given_up)
            freed = " The leases that you held for it have ended." if given_up else ""
            self._tell(f"{name} has landed.{freed}")
        elif proposal["state"] == "closed":
            del self._awaited[proposal["id"]]
            self._tell(f"{name} was closed without landing.")
        elif entry := self._entry_of(proposal):
            is_refused = entry["state"] not in ("queued", "done")
            if is_refused and entry["id"] not in self._refusals_told:
                self._refusals_told.add(entry["id"])
                self._tell(f"{name} left the queue without landing. proposal_status says why.")

    def _end_if_idle(self) -> None:
        if not (self.task_id or self.leases):
            self._end("")

    def _end(self, summary: str) -> None:
        run, self.run, self.task_id = self.run, None, ""
        if run:
            run.end(summary=summary)
