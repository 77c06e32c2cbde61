"""Drives merge queues: asks the server to run one whenever an event may have changed its answer."""

import logging
import queue
import re
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, NoReturn

from edge.client.agwp import AgwpError, Client
from edge.client.agwp.outages import patiently

log = logging.getLogger("signalbox.queue")

# For what no event announces: a new repository or role, or a pass that has grown too old.
TIMER_SECONDS = 30.0
# A run's own events are not among these, except a landing, which changes the others' candidates.
_TOPICS = (
    "queue.enqueue,stream,policy,proposal.update,proposal.review,proposal.close,attestation,"
    "job.claim,job.complete,job.fail,job.expire,provenance,lease.release,lease.reap,lease.expire"
)
_REST_SECONDS = 0.05  # so that a burst of events is one run
_RUN_SECONDS = 300  # the server goes on with a longer run, and is asked again
_EVENTS_AT_ONCE = 1000
_REFUSED = 0  # in place of an entry's id
# Each landing changes these words for every entry behind it, which is no news.
_CANDIDATE = re.compile(r" since \S+| on tree \w+")

Connect = Callable[[], Client]


def watch_queues(connect: Connect, repo: str, stream: str) -> NoReturn:
    """Until it is interrupted, or loses its access. '' is every repository, or every stream."""
    failures: queue.SimpleQueue[BaseException] = queue.SimpleQueue()
    drivers: dict[str, threading.Thread] = {}
    refused: set[str] = set()

    def drive(name: str) -> None:
        try:
            with connect() as runs, connect() as events:
                _Driver(runs, name, stream).run(events)
        except AgwpError as error:
            if repo or error.code == "unauthenticated":
                failures.put(error)
            elif name not in refused:
                refused.add(name)
                log.warning("%s: left alone: %s", name, error)
        except Exception as error:
            failures.put(error)

    with connect() as client:
        identity = patiently(lambda: client.call("Protocol.Whoami"))["identity"]
        log.info(
            "%s watches the queues of %s", identity, repo or "every repository that it reaches"
        )
        while True:
            for name in [repo] if repo else patiently(lambda: _repositories(client)):
                if name not in drivers or not drivers[name].is_alive():
                    drivers[name] = threading.Thread(target=drive, args=(name,), daemon=True)
                    drivers[name].start()
            with suppress(queue.Empty):
                raise failures.get(timeout=TIMER_SECONDS)


def _repositories(client: Client) -> list[str]:
    return [repo["name"] for repo in client.each("Repository.List", page_size=1000)]


class _Driver:
    """Events only wake it. It reads the log for itself, so a lost feed costs time and no more."""

    def __init__(self, client: Client, repo: str, only_stream: str) -> None:
        client.repo, client.timeout = repo, _RUN_SECONDS
        self._client, self._repo, self._only = client, repo, only_stream
        self._woken, self._seq = threading.Event(), 0
        # The streams that may have entries, and what was last logged of each that waits.
        self._waiting: dict[str, dict[int, str]] = {}

    def run(self, events: Client) -> None:
        patiently(self._start)
        self._run_each(is_first=True)
        listener = threading.Thread()
        while True:
            if not listener.is_alive():
                listener = threading.Thread(
                    target=self._listen, args=(events, self._seq), daemon=True
                )
                listener.start()
            self._woken.wait(TIMER_SECONDS)
            self._woken.clear()
            patiently(self._read_log)
            self._run_each()
            time.sleep(_REST_SECONDS)

    def _start(self) -> None:
        self._seq = self._client.call("Event.Replay", limit=1)["latest_seq"]
        names = (
            [self._only] if self._only else [s["name"] for s in self._client.each("Stream.List")]
        )
        self._waiting = {name: {} for name in names}

    def _listen(self, client: Client, seq: int) -> None:
        def complain(error: AgwpError) -> None:
            log.warning("%s: its events are cut off for now: %s", self._repo, error)

        follow = partial(client.events, seq, _TOPICS, repo=self._repo, on_break=complain)
        try:
            for _ in patiently(follow):
                self._woken.set()
        except AgwpError as error:
            if error.code == "unauthenticated":
                self._woken.set()  # the driver meets the same refusal, and ends
            else:
                complain(error)
        except RuntimeError:
            pass  # the driver has ended, and closed the client

    def _read_log(self) -> None:
        while True:
            page = self._client.call(
                "Event.Replay", topics="queue.enqueue", after_seq=self._seq, limit=_EVENTS_AT_ONCE
            )
            if page["latest_seq"] < self._seq:  # the server was restored from a backup
                self._start()
                return
            for event in page["events"]:
                if self._only in ("", name := event["payload"]["details"]["stream"]):
                    self._waiting.setdefault(name, {})
            if len(page["events"]) < _EVENTS_AT_ONCE:
                self._seq = page["latest_seq"]
                return
            self._seq = page["events"][-1]["seq"]

    def _run_each(self, *, is_first: bool = False) -> None:
        for stream in list(self._waiting):
            try:
                self._report(stream, self._run(stream))
            except AgwpError as error:
                if is_first or error.code == "unauthenticated":
                    raise
                # The branch was deleted, or is out of reach. The others need not suffer for it.
                if _REFUSED not in self._waiting.pop(stream):
                    log.warning("%s %s: %s", self._repo, stream, error)
                if error.code != "not_found":
                    self._waiting[stream] = {_REFUSED: ""}

    def _run(self, stream: str) -> Mapping[str, Any]:
        call = self._client.call
        return patiently(lambda: call("Integration.RunQueue", stream=stream, keep_waiting=True))

    def _report(self, stream: str, answer: Mapping[str, Any]) -> None:
        known = self._waiting.pop(stream)
        waiting = {one["id"]: _CANDIDATE.sub("", one["outcome"]) for one in answer["waiting"]}
        for entry in (*answer["processed"], *answer["waiting"]):
            if entry["id"] not in known or known[entry["id"]] != waiting.get(entry["id"]):
                log.info("%s %s: %s: %s", self._repo, stream, entry["proposal"], entry["outcome"])
        if waiting:
            self._waiting[stream] = waiting
