"""One soak: a steady half, a half with kills, and then the reckoning."""

import random
from typing import NamedTuple

import trio

from tests.soak import writers
from tests.soak.ledger import Feed
from tests.soak.readers import Reader
from tests.soak.writers import REPO, route
from tests.support.checkouts import Developer

_AGENTS_IN_A_ROOM, _LANDERS, _SAMPLES = 5, 4, 90
_KILL_SECONDS = 180
_CATCH_UP_SECONDS = 60
_WORK = "room writes", "landings", "frames", "resumed streams"


class Plan(NamedTuple):
    seconds: float = 30 * 60
    agents: int = 200
    streams: int = 1000
    speed: float = 1  # how many times faster than usual each one acts
    seed: int = 0


async def soak(target, plan):
    """Notes what went wrong in `target.faults`, and gives the samples of the steady half."""
    await target.start()
    try:
        rooms, repo = await _set_up(target, plan)
        readers = [
            Reader(target, repo)
            if n % 50 == 0
            else Reader(target, rooms[n % len(rooms)], n % 3 == 0)
            for n in range(plan.streams)
        ]
        heads, chance = [], random.Random(plan.seed)

        def paced():
            return random.Random(chance.random()), plan.speed

        async with trio.open_nursery() as load:
            for n in range(plan.agents):
                load.start_soon(writers.agent, target, rooms[n % len(rooms)], f"agent{n}", *paced())
            for n in range(_LANDERS):
                load.start_soon(writers.lander, target, repo, heads, f"lander{n}", *paced())
            load.start_soon(writers.collector, target, repo, plan.speed)
            for reader in readers:
                load.start_soon(reader.come_and_go, *paced())
            samples = await _watch(target, plan.seconds / 2)
            await _until_busy(target, plan)
            await _kill_again_and_again(target, plan, chance)
            load.cancel_scope.cancel()

        await _crash(target)
        for feed in (*rooms, repo):
            await _check_feed(target, feed, [one for one in readers if one.feed is feed])
        await _check_repository(target, repo, heads)
        _check_the_log(target)
        return samples
    finally:
        target.kill()


async def _set_up(target, plan):
    async with target.client(admin := target.process.admin) as http:
        rooms = []
        for n in range(max(1, plan.agents // _AGENTS_IN_A_ROOM)):
            key = (await target.call(http, "POST", "/rooms", label=f"room{n}"))["room"]
            rooms.append(Feed("/stream", {"Authorization": f"Bearer {key}"}, target.faults))
        await target.call(http, *route("Repository.Create"), name=REPO)
        repo = Feed(route("Event.Subscribe")[1], admin, target.faults)
        await writers.land(target, http, repo, [], "first", "README", b"A shared root.")
    return rooms, repo


async def _watch(target, seconds):
    samples = []
    for n in range(1, _SAMPLES + 1):
        await trio.sleep(seconds / _SAMPLES)
        samples.append(now := target.sample())
        if n % (_SAMPLES // 15) == 0:
            print(
                f"{n * seconds / _SAMPLES:5.0f} s: {target.open_streams} streams, "
                f"{now.descriptors} other descriptors, {now.wal / 1e6:.1f} MB of WAL, "
                f"{now.memory / 1e6:.1f} MB of memory",
                flush=True,
            )
    return samples


async def _until_busy(target, plan):
    """On a slow machine, a brief run's seconds can pass before anything has happened."""
    before = target.counts.copy()

    def lacking():
        idle = [kind for kind in _WORK if target.counts[kind] < before[kind] + 2]
        return idle + ["streams"] * (target.most_streams < 0.9 * plan.streams)

    with trio.move_on_after(_CATCH_UP_SECONDS):
        while lacking():  # noqa: ASYNC110
            await trio.sleep(0.02)
    for kind in lacking():
        target.faults.note("the run was too light", f"too few {kind}")


async def _kill_again_and_again(target, plan, chance):
    seconds = plan.seconds / 2
    kills = max(2, round(seconds / _KILL_SECONDS))
    for _ in range(kills):
        before = chance.uniform(0.1, 0.4)
        await trio.sleep(before * seconds / kills)
        await _crash(target)
        await trio.sleep((1 - before) * seconds / kills)
        await _until_busy(target, plan)


async def _crash(target):
    if (status := target.process.popen.poll()) is not None:
        target.faults.note("the server ended by itself", status)
    print(f"kill -9, with {target.open_streams} streams open", flush=True)
    target.kill()
    target.counts["kills"] += 1
    await target.start()


async def _check_feed(target, feed, readers):
    """Replays all of it, and has every reader catch up."""
    async with target.client(feed.headers) as http:
        if feed.path == "/stream":
            last = {"event_type": "session_end", "developer": "end", "session_id": "end"}
            last_id = (await target.call(http, "POST", "/events", **last))["id"]
        else:
            last_id = (await target.call(http, *route("Event.Replay"), limit=1))["latest_seq"]
    stored = {}

    async def catch_up(reader, deliver):
        def take(after, frame_id, mark):
            deliver(after, frame_id, mark)
            if frame_id == last_id:
                waiting.cancel()

        with trio.move_on_after(_CATCH_UP_SECONDS) as waiting:
            if reader.position < last_id:
                await reader.follow(take)
        if reader.position != last_id:
            target.faults.note("a stream did not catch up", f"at {reader.position} of {last_id}")

    await catch_up(Reader(target, feed), lambda _, frame_id, mark: stored.update({frame_id: mark}))
    async with trio.open_nursery() as nursery:
        for reader in readers:
            nursery.start_soon(catch_up, reader, feed.deliver)
    feed.compare(stored)


async def _check_repository(target, repo, heads):
    async with target.client(repo.headers) as http:
        for issue in (await target.call(http, *route("Admin.Fsck")))["issues"]:
            target.faults.note("fsck found damage", issue)
    auditor = Developer(target.home)
    sign_in = f"http.extraHeader=Authorization: {repo.headers['Authorization']}"
    url = f"{target.process.url}/git/{REPO}.git"
    auditor.git(auditor.home, "-c", sign_in, "clone", "--bare", url, "clone")
    on_main = auditor.git(auditor.home / "clone", "rev-list", "main", check=False).split()
    for head in set(heads) - set(on_main):
        target.faults.note("an acknowledged landing was lost", head)


def _check_the_log(target):
    with (target.home / "server.log").open() as log:
        for line in log:
            if " status=5" in line:  # including one that no client waited for
                target.faults.note("an answer was a 5xx", line)
            elif " INFO " not in line:
                target.faults.note("the server logged trouble", line)
