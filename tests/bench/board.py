"""The board in Chromium: a quiet room, and one in which 100 agents report 50 events a second."""

import itertools
import time
from random import Random
from statistics import median, quantiles
from types import SimpleNamespace

import httpx
import trio

from edge.common.times import SECOND
from edge.core.clock import system_clock
from tests.bench import servers
from tests.bench.report import Figure
from tests.bench.seeding import new_room
from tests.bench.team import DEVELOPERS, FILES, SYMBOLS
from tests.support.browser import expect, window_on
from tests.support.people import PASSWORD
from tests.support.server import bearer

AGENTS, EVENTS_A_SECOND = 100, 50
# The busy room has run at that rate for this long before its board opens.
PAST_MINUTES = 10
BUSY_SECONDS = 20
_FILES_EACH = 12

# Notes when each probe's row has been painted, and how long the page's thread is ever held.
_WATCH = """() => {
    window.painted = {};
    window.longestPause = 0;
    new MutationObserver((changes) => {
        for (const node of changes.flatMap((change) => [...change.addedNodes])) {
            const [probe] = node.textContent.match(/probe-\\d+/) ?? [];
            if (probe) requestAnimationFrame(() => setTimeout(() => painted[probe] ??= Date.now()));
        }
    }).observe(document.querySelector("#board"), {childList: true, subtree: true});
    let last = performance.now();
    setInterval(() => {
        longestPause = Math.max(longestPause, performance.now() - last - 10);
        last = performance.now();
    }, 10);
}"""
_ASSET_BYTES = """performance.getEntriesByType("resource")
    .filter(({name}) => name.includes("/static/"))
    .reduce((sum, {encodedBodySize}) => sum + encodedBodySize, 0)"""
_REDRAWS = "performance.getEntriesByType('resource').filter((e) => /panels/.test(e.name)).length"


def measure(folder):
    edits, now = _edits(), system_clock()
    with new_room(folder / "data", now) as busy:
        count = PAST_MINUTES * 60 * EVENTS_A_SECOND
        for left in range(count, 0, -1):
            busy.write("/events", next(edits), now - left * SECOND // EVENTS_A_SECOND)
    with servers.signalbox(folder / "data") as server:
        yield from trio.run(_figures, server, busy, edits)


def _edits():
    chance = Random("board")
    own_files = [chance.sample(FILES, _FILES_EACH) for _ in range(AGENTS)]
    for agent in itertools.cycle(range(AGENTS)):
        path = chance.choice(own_files[agent])
        yield {
            "developer": DEVELOPERS[agent % len(DEVELOPERS)],
            "session_id": f"session-{agent}",
            "event_type": "edit",
            "agent_type": "claude-code",
            "git_branch": f"feature/{agent}",
            "task_hint": f"Make each price load once, and add a test for case {agent}",
            "file_path": path,
            "symbols": SYMBOLS[path][:2],
            "change_summary": f"+{chance.randrange(60)}/-{chance.randrange(30)} lines",
        }


async def _figures(server, busy, edits):
    quiet = server.create_room()
    async with (
        httpx.AsyncClient(base_url=server.url, timeout=30, trust_env=False) as http,
        window_on(server.url) as window,
    ):
        viewer = {"login": "viewer", "password": PASSWORD, "admin": True}
        (await http.post("/users", json=viewer, headers=server.admin)).raise_for_status()
        await window.sign_in(SimpleNamespace(http=http), "viewer")

        tab = await _watched(window, quiet["room_ref"])
        assets = await tab.evaluate(_ASSET_BYTES)
        at_rest = await _delays(http, tab, quiet["room"], 5)
        await tab.close()

        async with trio.open_nursery() as agents:
            agents.start_soon(_report, agents, http, busy.key, edits)
            unwatched = await _check_times(http, busy.key, BUSY_SECONDS / 2)
            tab = await _watched(window, busy.ref)
            under_load = await _delays(http, tab, busy.key, BUSY_SECONDS)
            pause, redraws = await tab.evaluate("longestPause"), await tab.evaluate(_REDRAWS)
            watched = await _check_times(http, busy.key, BUSY_SECONDS / 2)
            agents.cancel_scope.cancel()
    return [
        Figure("the board's assets, compressed", "kB", assets / 1000, None, "<", 150),
        Figure("quiet: edit to paint, median", "ms", median(at_rest), None, "<=", 200),
        Figure("busy: edit to paint, median", "ms", median(under_load), None, "<=", 200),
        Figure("busy: edit to paint, p95", "ms", quantiles(under_load, n=20)[-1], None, "<=", 200),
        Figure("busy: the page's longest pause", "ms", pause, None, "<=", 200),
        Figure("busy: between panel drawings", "s", BUSY_SECONDS / redraws, None, "<=", 5),
        Figure(
            "busy: a check, against no board", "ms", median(watched), median(unwatched), "<=", 2
        ),
    ]


async def _watched(window, ref):
    tab = await window.open(f"/r/{ref}")
    await expect(tab.locator("#connection")).to_have_text("Live")
    await tab.evaluate(_WATCH)
    return tab


async def _post(http, key, event):
    (await http.post("/api/v1/events", json=event, headers=bearer(key))).raise_for_status()


async def _report(nursery, http, key, edits):
    """At a fixed rate, however slowly the server answers."""
    began = trio.current_time()
    for count, edit in enumerate(edits):
        await trio.sleep_until(began + count / EVENTS_A_SECOND)
        nursery.start_soon(_post, http, key, edit)


async def _delays(http, tab, key, seconds):
    """From just before each edit is sent until it is painted, in milliseconds."""
    sent, edit = {}, {"developer": "prober", "session_id": "probe", "event_type": "edit"}
    for number in range(seconds * 4):
        due = trio.current_time() + 0.25
        sent[f"probe-{number}"] = time.time() * 1000
        await _post(http, key, edit | {"file_path": f"probe-{number}.py"})
        await trio.sleep_until(due)
    await tab.wait_for_function("(all) => all.every((probe) => painted[probe])", arg=list(sent))
    painted = await tab.evaluate("painted")
    return [painted[probe] - at for probe, at in sent.items()]


async def _check_times(http, key, seconds):
    taken, ends = [], trio.current_time() + seconds
    for path in itertools.takewhile(lambda _: trio.current_time() < ends, itertools.cycle(FILES)):
        began, query = time.perf_counter(), {"file_path": path, "developer": "asker"}
        (await http.get("/api/v1/check", params=query, headers=bearer(key))).raise_for_status()
        taken.append((time.perf_counter() - began) * 1000)
        await trio.sleep(0.02)
    return taken
