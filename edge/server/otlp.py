"""Exports a span for each sampled request. It is imported only if a collector is configured."""

import random
import ssl
import time
from collections.abc import Callable
from functools import partial
from importlib.metadata import version

import requests
import trio
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.sdk.util.instrumentation import InstrumentationScope

from config.settings import TelemetrySettings
from edge.api.traces import Answered, Parent

_TRACES_PATH = "/v1/traces"
# The last spans get this long at a stop, which leaves time to exit within five seconds.
_FLUSH_SECONDS = 1
_SAMPLED = trace.TraceFlags(trace.TraceFlags.SAMPLED)


class OtlpTracer:
    """A span has no children, so it is made whole at its end. The SDK's own tracer takes several
    times as long, and makes an object even for a request that is not sampled."""

    def __init__(self, settings: TelemetrySettings) -> None:
        # Left alone, the exporter would trust its own list of CAs, and not the system's.
        system = ssl.get_default_verify_paths()
        session = requests.Session()
        session.trust_env = False  # or its own variables and ~/.netrc would outrank the settings
        authorization = settings.otlp_authorization.get_secret_value()
        exporter = OTLPSpanExporter(
            settings.otlp_endpoint.removesuffix(_TRACES_PATH) + _TRACES_PATH,
            certificate_file=settings.ca_file or system.cafile or system.capath,
            headers={"authorization": authorization} if authorization else None,
            session=session,
        )
        self._batches = BatchSpanProcessor(exporter)
        self._ratio = settings.sample_ratio
        self._scope = InstrumentationScope("signalbox", version("signalbox-edge"))
        named = {"service.name": "signalbox", "service.version": version("signalbox-edge")}
        self._resource = Resource.create(named)

    def begin(self, parent: Parent | None) -> tuple[str, Callable[[Answered], None] | None]:
        trace_id = parent.trace_id if parent else f"{_new_id(128):032x}"
        sampled = parent.sampled if parent else random.random() < self._ratio
        return trace_id, partial(self._end, parent, time.time_ns()) if sampled else None

    async def aclose(self) -> None:
        with trio.CancelScope(shield=True, deadline=trio.current_time() + _FLUSH_SECONDS):
            await trio.to_thread.run_sync(self._batches.shutdown, abandon_on_cancel=True)

    def _end(self, parent: Parent | None, started_ns: int, answered: Answered) -> None:
        trace_id, failed = int(answered.trace_id, 16), answered.status >= 500
        attributes: dict[str, str | int] = {
            "http.request.method": answered.method,
            "http.route": answered.route,
            "http.response.status_code": answered.status,
            "client.address": answered.remote,
            "signalbox.request_id": answered.id,
        }
        if answered.code:
            attributes["signalbox.refusal"] = answered.code
        span = ReadableSpan(
            f"{answered.method} {answered.route}",
            context=trace.SpanContext(trace_id, _new_id(64), False, _SAMPLED),
            parent=trace.SpanContext(trace_id, int(parent.span_id, 16), True) if parent else None,
            resource=self._resource,
            attributes=attributes,
            kind=trace.SpanKind.SERVER,
            status=trace.Status(trace.StatusCode.ERROR if failed else trace.StatusCode.UNSET),
            start_time=started_ns,
            end_time=started_ns + int(answered.seconds * 10**9),
            instrumentation_scope=self._scope,
        )
        self._batches.on_end(span)


def _new_id(bits: int) -> int:
    return random.getrandbits(bits) or 1  # zero means none
