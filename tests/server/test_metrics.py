import re
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import trio
from prometheus_client.parser import text_string_to_metric_families

from edge.api.metrics import exposition
from edge.core.supervision import supervise
from edge.server.routes import ROUTES
from tests.support.agwp import REPO, GrpcClient, HttpClient
from tests.support.history import History
from tests.support.proposing import Proposing
from tests.support.server import ADMIN, ADMIN_TOKEN, bearer, refusal_of, serving
from tests.support.streams import following, refusal_of_stream
from tests.support.time import eventually
from tests.support.tls import Issued
from tests.support.wire import connect, read_to_end

TOKEN = "the-token-that-a-scraper-keeps"
CHECK = 'method="GET",route="/api/v1/check"'
GUIDE = Path(__file__).parents[2] / "docs/monitoring.md"


@pytest.fixture
def settings(settings):
    return {"telemetry": {"metrics_token": TOKEN}, **settings}


async def scrape(api):
    """Each series by its name and labels, without `signalbox_`."""
    answer = await api.http.get("/metrics", headers=bearer(TOKEN))
    assert answer.headers["content-type"].startswith("text/plain; version=0.0.4")
    lines = (line.rpartition(" ") for line in answer.text.splitlines() if line[0] != "#")
    return {series.removeprefix("signalbox_"): float(value) for series, _, value in lines}


async def test_the_token_never_expires(api, clock):
    clock.advance(days=3650)
    assert (await scrape(api))["streams_limit"] == 1000


async def test_the_token_opens_nothing_else(api, room):
    unknown = "x" * len(TOKEN)
    for route in ROUTES:
        for prefix in route.prefixes:
            path = re.sub(r"<[\w:]+>", "x", prefix + route.path)
            if route.need.name not in ("NOTHING", "METRICS"):
                ours, a_strangers = [
                    await api.http.request(route.method, path, headers=bearer(token))
                    for token in (TOKEN, unknown)
                ]
                assert ours.status_code == a_strangers.status_code, path
                assert not ours.is_success, path


@pytest.mark.settings(telemetry={})
async def test_with_no_token_set_only_an_admin_reads_them(api):
    assert refusal_of(await api.http.get("/metrics")) == (401, "unauthorized")
    assert refusal_of(await api.http.get("/metrics", headers=bearer(TOKEN)))[0] == 401
    assert (await api.http.get("/metrics", headers=ADMIN)).status_code == 200


@pytest.mark.settings(limits={"checks_per_minute": 3})
async def test_requests_and_refusals_are_counted_on_every_transport(api, room):
    for _ in range(5):
        await room.get("/check", developer="bob", file_path="a.py")
    await GrpcClient(api, "agt_unknown").failure("Protocol.Whoami")
    async with await connect(api.port) as stream:
        await stream.send_all(b"not HTTP\r\n\r\n")
        await read_to_end(stream)

    counted = await scrape(api)
    assert counted[f'requests_total{{{CHECK},status="200"}}'] == 3
    assert counted[f'requests_total{{{CHECK},status="429"}}'] == 2
    assert counted[f"request_duration_seconds_count{{{CHECK}}}"] == 5
    assert counted[f'request_duration_seconds_bucket{{le="60.0",{CHECK}}}'] == 5
    assert counted[f"request_duration_seconds_sum{{{CHECK}}}"] > 0
    whoami = 'method="POST",route="/agwp.v1.ProtocolService/Whoami",status="401"'
    assert counted[f"requests_total{{{whoami}}}"] == 1
    refused = {name: n for name, n in counted.items() if name.startswith("refusals") and n}
    assert refused == {
        'refusals_total{code="rate_limited"}': 2,
        'refusals_total{code="invalid_token"}': 1,
        'refusals_total{code="invalid_request"}': 1,
    }


async def test_a_client_cannot_add_series(api):
    for n in range(20):
        await api.http.request(f"VERB{n}", f"/path-{n}")
    counted = await scrape(api)
    assert [name for name in counted if name.startswith("requests_total")] == [
        'requests_total{method="-",route="-",status="404"}'
    ]


@pytest.mark.settings(limits={"streams_per_server": 2})
async def test_streams_are_shown_against_their_budget(api, room):
    async with following(room), following(room):
        assert await refusal_of_stream(room) == (429, "stream_limit")
        counted = await scrape(api)
        assert (counted["streams"], counted["streams_limit"]) == (2, 2)
        assert counted['refusals_total{code="stream_limit"}'] == 1
        await api.http.delete("/rooms", headers=ADMIN | {"x-agentmash-room": room.ref})
        counted = await scrape(api)
        assert (counted["streams"], counted['streams_closed_total{reason="deleted"}']) == (0, 2)


async def test_a_streams_latency_is_until_it_opened(api, room):
    timings = api.services.tallies.requests["GET", "/api/v1/stream", 200]
    opening = trio.current_time()
    async with following(room):
        opened_within = trio.current_time() - opening
        await trio.sleep(2 * opened_within)
    await eventually(lambda: sum(timings.counts))
    assert 0 < timings.seconds < opened_within


async def test_a_stuck_writer_shows_its_queue(api):
    database, stuck, freed = api.services.database, threading.Event(), threading.Event()
    before = await scrape(api)
    async with trio.open_nursery() as nursery:
        nursery.start_soon(database.write, lambda _: stuck.set() or freed.wait(30))
        await eventually(stuck.is_set)
        for _ in range(3):
            database.writer.write_later(lambda _: None)
        queued = (await scrape(api))["writer_queue"]
        freed.set()
    await database.writer.take_a_turn()
    after = await scrape(api)
    assert after["writer_queue"] < 3 <= queued  # a sweeper's write may wait too
    assert after["writer_writes_total"] - before["writer_writes_total"] >= 5
    assert after["writer_busy_seconds_total"] > before["writer_busy_seconds_total"]


async def test_the_wal_is_measured_on_the_disk(api, room):
    await api.services.rooms.apply_retention()  # as the sweeper does at the start
    await api.services.database.writer.empty_wal()
    before = (await scrape(api))["wal_bytes"]
    await room.edit("alice", symbols=[f"{n:0120}" for n in range(500)])
    assert (await scrape(api))["wal_bytes"] > before + 60_000


async def test_only_a_proposal_that_lands_is_a_landing(api):
    admin = HttpClient(api, ADMIN_TOKEN)
    await admin("Repository.Create", name=REPO)
    history = History(api)
    propose = Proposing(admin, history, await history.commit({"a.txt": "a"}))
    first, second = [await propose({"a.txt": text}) for text in "bc"]
    assert (await scrape(api))["landings_total"] == 0
    assert (await propose.land(first))["status"] == "integrated"
    assert (await propose.land(second))["status"] == "conflict"
    assert (await scrape(api))["landings_total"] == 1


@pytest.mark.logs_errors
async def test_restarts_are_counted_for_each_kind_of_task(api):
    def failing_once():
        failures = [RuntimeError()]

        async def task():
            if failures:
                raise failures.pop()

        return task

    for room_id in (7, 8):
        await supervise(f"the metered task of room {room_id}", failing_once())
    counted = await scrape(api)
    assert counted['task_restarts_total{task="the metered task of room N"}'] == 2
    assert 'task_restarts_total{task="the retention sweeper"}' in counted


async def test_the_guide_has_every_metric_and_no_other(tmp_path, clock):
    issued = Issued(tmp_path)
    files = {"certificate": issued.certificate, "key": issued.key}
    async with serving(tmp_path / "data", clock, tls=files) as api:
        families = list(text_string_to_metric_families((await exposition(api.services)).decode()))
    ours = {f.name + "_total" * (f.type == "counter") for f in families if "signalbox" in f.name}
    documented = set(re.findall(r"signalbox_\w+", GUIDE.read_text()))
    assert {name.removesuffix("_bucket") for name in documented} == ours
    assert "process_open_fds" in (family.name for family in families)


def test_a_server_that_is_not_watched_imports_nothing_for_it():
    loaded = "import sys, edge.server.process; print(*{n.split('.')[0] for n in sys.modules})"
    modules = subprocess.check_output([sys.executable, "-c", loaded], text=True).split()
    assert {"trio", "prometheus_client", "opentelemetry"}.intersection(modules) == {"trio"}
