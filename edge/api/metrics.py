"""The server's state as Prometheus metrics. It is imported at the first scrape."""

import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from importlib.metadata import version
from itertools import accumulate
from operator import add
from typing import NamedTuple

import trio
from prometheus_client import ProcessCollector, generate_latest
from prometheus_client.metrics_core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)

from edge.api.services import Services
from edge.core.errors import Code
from edge.core.frames import CloseCode
from edge.core.supervision import RESTARTS
from edge.core.tallies import BOUNDS_SECONDS, Timings
from storage.folder import DataFolder

_BOUNDS = [*(str(float(bound)) for bound in BOUNDS_SECONDS), "+Inf"]
_VERSION = version("signalbox-edge")

_Requests = list[tuple[tuple[str, str, int], list[int], float]]


class _Families(NamedTuple):
    families: Iterable[Metric]

    def collect(self) -> Iterable[Metric]:
        return self.families


async def exposition(services: Services) -> bytes:
    """The counts are copied on the event loop, and all else is left to a thread."""
    state = [*_serving(services), *_writer(services)]
    requests = [(key, [*t.counts], t.seconds) for key, t in services.tallies.requests.items()]
    folder = DataFolder(services.settings.server.data_dir)

    def render() -> bytes:
        process = ProcessCollector(registry=None).collect()
        return generate_latest(_Families([*_requests(requests), *state, *_disk(folder), *process]))

    return await trio.to_thread.run_sync(render)


def _requests(requests: _Requests) -> Iterator[Metric]:
    total = CounterMetricFamily(
        "signalbox_requests", "Requests that have ended.", labels=["method", "route", "status"]
    )
    latency = HistogramMetricFamily(
        "signalbox_request_duration_seconds",
        "From a request's headers until its answer began.",
        labels=["method", "route"],
    )
    by_route: defaultdict[tuple[str, str], Timings] = defaultdict(Timings)
    for (method, route, status), counts, seconds in sorted(requests):
        total.add_metric([method, route, str(status)], sum(counts))
        timings = by_route[method, route]
        timings.counts = list(map(add, timings.counts, counts))
        timings.seconds += seconds
    for labels, timings in by_route.items():
        buckets = list(zip(_BOUNDS, accumulate(timings.counts), strict=True))
        latency.add_metric(labels, buckets, timings.seconds)
    yield from (total, latency)


def _serving(services: Services) -> Iterator[Metric]:
    feed, tallies = services.feed, services.tallies
    build = GaugeMetricFamily("signalbox_build_info", "The release.", labels=["version"])
    build.add_metric([_VERSION], 1)
    yield build
    # A series that appears only with its first count would hide that count from `increase()`.
    refusals = {code.name: tallies.refusals[code.name] for code in Code}
    yield _counts("refusals", "Requests that were refused.", "code", refusals)
    yield _gauge("streams", "Open SSE, WebSocket and gRPC event streams.", feed.budget.in_use)
    yield _gauge("streams_limit", "The server's stream budget.", feed.budget.per_server)
    closed = {code.name.lower(): feed.closed[code] for code in CloseCode}
    yield _counts("streams_closed", "Streams that the server ended.", "reason", closed)
    yield _count("landings", "Proposals that landed.", services.repos.actions["stream.integrate"])
    yield _counts("task_restarts", "Failures of supervised tasks.", "task", RESTARTS)
    if (expires := tallies.certificate_expires) is not None:
        yield _gauge("tls_expiry_timestamp_seconds", "When the certificate in use ends.", expires)


def _writer(services: Services) -> Iterator[Metric]:
    writer = services.database.writer
    yield _gauge("writer_queue", "Writes that wait for the writer.", writer.waiting)
    yield _count("writer_writes", "Writes that the writer has taken.", writer.writes)
    yield _count("writer_batches", "Transactions that they were put in.", writer.batches)
    yield _count("writer_failed_batches", "Those that the disk refused.", writer.failed_batches)
    yield _count("writer_busy_seconds", "Time in commits and checkpoints.", writer.busy_seconds)


def _disk(folder: DataFolder) -> Iterator[Metric]:
    with suppress(OSError):  # the other metrics matter most when the disk has gone
        yield _gauge("database_bytes", "The database's size.", folder.database.stat().st_size)
        yield _gauge("wal_bytes", "The write-ahead log's size.", folder.wal.stat().st_size)
        free = shutil.disk_usage(folder.path).free
        yield _gauge("disk_free_bytes", "Room left on the data folder's disk.", free)


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"signalbox_{name}", meaning, value)


def _count(name: str, meaning: str, value: float) -> Metric:
    return CounterMetricFamily(f"signalbox_{name}", meaning, value)


def _counts(name: str, meaning: str, label: str, counts: Mapping[str, int]) -> Metric:
    family = CounterMetricFamily(f"signalbox_{name}", meaning, labels=[label])
    for key, count in counts.items():
        family.add_metric([key], count)
    return family
