"""Checks a second while the server is watched or speaks TLS, against the same server without."""

import ssl
import threading
import time
from contextlib import ExitStack, contextmanager
from unittest import mock

import httpx

from edge.api.traces import parent_in
from edge.core.clock import system_clock
from edge.core.tallies import Tallies
from tests.bench import load, servers
from tests.bench.report import Figure, interleaved_medians
from tests.bench.seeding import new_room
from tests.bench.throughput import sampler
from tests.support.collector import collector
from tests.support.tls import Issued

ROUNDS = 5
_REPEATS = 200_000


def measure(folder):
    yield Figure("Counting a request", "µs", _counting_microseconds(), None, "<", 2)
    issued = Issued(folder)
    with ExitStack() as stack:
        spans = stack.enter_context(collector(keep=False))
        otlp = {"SIGNALBOX_TELEMETRY__OTLP_ENDPOINT": spans.url}
        tenth = {"SIGNALBOX_TELEMETRY__SAMPLE_RATIO": "0.1"}

        def started(name, **variables):
            now = system_clock()
            with new_room(folder / name, now) as room:
                checks = [load.get(room.key, "/api/v1/check", q) for q in room.add_recent(now)]
            server = stack.enter_context(servers.signalbox(folder / name, **variables))
            return server, sampler(server.port, checks, 200, "advice")

        plain, baseline = started("plain")

        def compared(work, sample, target):
            return Figure(work, "/s", *interleaved_medians(ROUNDS, sample, baseline), ">=", target)

        yield compared("/check, scraped every second", _scraped(plain, baseline), 0.97)
        _, in_json = started("json", SIGNALBOX_SERVER__LOG_FORMAT="json")
        yield compared("/check, logged as JSON", in_json, 0.95)
        yield compared("/check, a tenth exported", started("tenth", **otlp, **tenth)[1], 0.95)
        yield compared("/check, all exported", started("all", **otlp)[1], 0.8)
        assert spans.count, "nothing was exported"
        _, encrypted = started("tls", **issued.variables)
        yield compared("/check over TLS", _through_tls(issued.trust)(encrypted), 0.85)


def _counting_microseconds():
    """What every request pays for metrics and `traceparent`, whether or not anyone looks."""
    tallies, headers = Tallies(), [(b"host", b"test"), (b"authorization", b"Bearer mash_")]
    start = time.process_time()
    for _ in range(_REPEATS):
        parent_in(headers)
        tallies.requests["GET", "/api/v1/check", 200].add(0.0004)
    return (time.process_time() - start) / _REPEATS * 10**6


def _scraped(server, sample):
    """A round lasts a second, and has one scrape."""
    scraper = httpx.Client(base_url=server.url, headers=server.admin, trust_env=False)

    def scraped():
        scraping = threading.Timer(0.2, lambda: scraper.get("/metrics").raise_for_status())
        scraping.start()
        return sample()

    return scraped


@contextmanager
def _through_tls(trust):
    def connect(port, plain=load.connect):
        return trust.wrap_socket(plain(port), server_hostname="127.0.0.1")

    # A later version sends tickets unasked, and the load generator would wait for an answer.
    trust.maximum_version = ssl.TLSVersion.TLSv1_2
    with mock.patch.object(load, "connect", connect):
        yield
