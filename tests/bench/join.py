"""Checks in a room whose repository is hosted here, against the same room without one."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle
from random import Random
from statistics import quantiles

import httpx
import orjson

from edge.common.times import HOUR
from edge.core.clock import system_clock
from tests.bench import load, servers
from tests.bench.landing import _NO_RATE_LIMIT, LANDINGS_A_ROUND, WRITERS, Hosted
from tests.bench.report import Figure, interleaved_medians
from tests.bench.seeding import new_room
from tests.bench.team import FILES
from tests.bench.throughput import ROUNDS, sampler

OPEN = 200
REPOSITORY_FILES = 1000
LANDING_ROUNDS = 6
CHECKS_A_SECOND = 50


def measure(folder):
    now = system_clock()
    with new_room(folder / "plain", now) as plain:
        plain.add_recent(now)
    with new_room(folder / "joined", now) as joined:
        queries = joined.add_recent(now)

    def checks(room, **more):
        return [load.get(room.key, "/api/v1/check", query | more) for query in queries]

    with (
        servers.signalbox(folder / "plain") as plain_server,
        servers.signalbox(folder / "joined", **_NO_RATE_LIMIT) as server,
    ):
        repository = Busy(server, joined.ref)
        bodies = load.drive(server.port, checks(joined, hosted=1), 200, 1)
        meeting = sum(bool(orjson.loads(body)["hosted"]) for body in bodies) / len(bodies)
        assert meeting > 0.5, "most checks should run into hosted work"

        *rates, baseline = interleaved_medians(
            ROUNDS,
            sampler(server.port, checks(joined, hosted=1), 200, "advice"),
            sampler(server.port, checks(joined), 200, "advice"),
            sampler(plain_server.port, checks(plain), 200, "advice"),
        )
        yield Figure(f"/check, {OPEN} leases and proposals", "/s", rates[0], baseline, ">=", 0.8)
        yield Figure("The same, by an older client", "/s", rates[1], baseline, ">=", 0.8)

        requests, waits = cycle(checks(joined, hosted=1)), []
        for _ in range(LANDING_ROUNDS):
            with repository.landing_meanwhile() as is_done:
                waits += paced(server.port, requests, until=is_done)
        p99 = quantiles(waits, n=100, method="inclusive")[-1]
        yield Figure(f"/check p99 while {WRITERS} writers land", "ms", p99, None, "<", 100)


def paced(port, requests, until):
    """Milliseconds from when each was due, so that a stall counts against all that it delays."""
    start = time.perf_counter()
    for number, request in enumerate(requests):
        due = start + number / CHECKS_A_SECOND
        time.sleep(max(0, due - time.perf_counter()))
        if until():
            return
        load.drive(port, [request], 200, 1)
        yield (time.perf_counter() - due) * 1000


class Busy(Hosted):
    """The room's repository, with leases and proposals on the files that its team edits."""

    def __init__(self, server, room_ref):
        httpx.post(
            f"{server.url}/api/connect/room",
            json={"repo": f"bench/files-{REPOSITORY_FILES}"},
            headers=server.admin | {"x-agentmash-room": room_ref},
        ).raise_for_status()
        super().__init__(server, REPOSITORY_FILES)
        random = Random("hosted")
        for number, path in enumerate(random.sample(FILES, OPEN)):
            task = self._send(self._post("/tasks", title=f"Rework {path}"))["id"]
            scope = path if number % 10 else f"{path.rpartition('_')[0]}_*.py"
            terms = {"exclusive": number % 2 == 0, "ttl_ms": HOUR, "task_id": task}
            self._send(self._post("/leases", scope=scope, **terms))
            self._propose(*((file, f"# {number}\n") for file in (path, random.choice(FILES))))

    @contextmanager
    def landing_meanwhile(self):
        """Gives a function that says whether the writers have finished."""
        requests = [self._landing() for _ in range(LANDINGS_A_ROUND)]
        with ThreadPoolExecutor(1) as pool:
            landing = pool.submit(load.drive, self._port, requests, 200, WRITERS)
            yield landing.done
        outcomes = [orjson.loads(answer)["outcome"] for answer in landing.result()]
        assert {outcome["status"] for outcome in outcomes} == {"integrated"}, outcomes
        self._base = max(outcomes, key=lambda outcome: outcome["version"])["previous_head"]
