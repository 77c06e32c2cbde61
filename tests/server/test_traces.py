"""`traceparent`, and what a collector on loopback receives."""

import logging

import pytest

from edge.api.traces import Parent, parent_in
from tests.support.agwp import GrpcClient
from tests.support.collector import collector
from tests.support.everyday import dead_address
from tests.support.oidc.certificates import write_certificates
from tests.support.process import server_process
from tests.support.server import ADMIN_TOKEN, serving
from tests.support.time import eventually

TRACE, SPAN = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
SAMPLED, UNSAMPLED = ({"traceparent": f"00-{TRACE}-{SPAN}-{flags}"} for flags in ("01", "00"))


def attributes(holder):
    return {a.key: a.value.string_value or a.value.int_value for a in holder.attributes}


@pytest.mark.parametrize(
    ("header", "parent"),
    [
        (f"00-{TRACE}-{SPAN}-01", Parent(TRACE, SPAN, sampled=True)),
        (f"00-{TRACE}-{SPAN}-02", Parent(TRACE, SPAN, sampled=False)),
        (f"01-{TRACE}-{SPAN}-03-later", Parent(TRACE, SPAN, sampled=True)),
        (f"00-{TRACE}-{SPAN}-01-later", None),
        (f"01-{TRACE}-{SPAN}-01later", None),
        (f"ff-{TRACE}-{SPAN}-01", None),
        (f"00-{'0' * 32}-{SPAN}-01", None),
        (f"00-{TRACE}-{'0' * 16}-01", None),
        (f"00-{TRACE.upper()}-{SPAN}-01", None),
        ("", None),
    ],
)
def test_traceparent_is_read_as_the_standard_has_it(header, parent):
    assert parent_in([(b"host", b"test"), (b"traceparent", header.encode())]) == parent


async def test_a_failed_sign_in_to_a_room_is_logged_with_its_trace_and_address(api, caplog):
    caplog.set_level(logging.INFO, "signalbox")
    await api.http.get("/api/v1/check", headers=UNSAMPLED)
    await eventually(lambda: "route=" in caplog.text)
    assert "status=401 code=room_unauthorized" in caplog.text
    assert f"remote=127.0.0.1 trace_id={TRACE}" in caplog.text


async def test_a_span_continues_the_callers_trace_and_holds_none_of_its_text(tmp_path, clock):
    with collector() as received:
        telemetry = {"otlp_endpoint": received.url, "otlp_authorization": "Bearer abc"}
        async with serving(tmp_path, clock, telemetry=telemetry | {"sample_ratio": 0}) as api:
            room = await api.create_room()
            await room.get("/team", UNSAMPLED)
            answer = await room.get("/check", SAMPLED, developer="private", file_path="private")
            await GrpcClient(api, ADMIN_TOKEN).failure("Stream.List", headers=SAMPLED)

    check, listing = received.spans
    assert (check.trace_id.hex(), check.parent_span_id.hex()) == (TRACE, SPAN)
    assert (check.name, check.kind) == ("GET /api/v1/check", check.SPAN_KIND_SERVER)
    assert check.start_time_unix_nano < check.end_time_unix_nano < listing.end_time_unix_nano
    assert attributes(check) == {
        "http.request.method": "GET",
        "http.route": "/api/v1/check",
        "http.response.status_code": 200,
        "client.address": "127.0.0.1",
        "signalbox.request_id": answer.headers["x-request-id"],
    }
    assert (listing.trace_id, len(listing.span_id)) == (check.trace_id, 8)
    assert listing.span_id != check.span_id
    assert attributes(listing)["signalbox.refusal"] == "not_found"
    path, headers, sent = received.posts[0]
    assert (path, headers["authorization"]) == ("/v1/traces", "Bearer abc")
    assert "traceparent" not in headers
    assert attributes(sent.resource_spans[0].resource)["service.name"] == "signalbox"


async def test_a_new_trace_is_in_the_log_and_goes_to_a_collector_with_a_private_ca(
    tmp_path, clock, caplog, monkeypatch
):
    caplog.set_level(logging.INFO, "signalbox")
    ca, identity = write_certificates(tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", str(ca))
    with collector(identity) as received:
        telemetry = {"otlp_endpoint": f"{received.url}/v1/traces"}
        async with serving(tmp_path / "data", clock, telemetry=telemetry) as api:
            await api.http.get("/healthz")
    (span,) = received.spans
    assert (span.parent_span_id, received.posts[0][0]) == (b"", "/v1/traces")
    assert f"trace_id={span.trace_id.hex()}" in caplog.text


async def test_opentelemetrys_own_variables_do_not_turn_export_on(tmp_path, clock, monkeypatch):
    with collector() as received:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", received.url)
        async with serving(tmp_path, clock) as api:
            assert (await api.http.get("/healthz", headers=SAMPLED)).is_success
    assert received.posts == []


def test_a_collector_that_is_down_holds_up_no_request_and_no_stop(tmp_path):
    with (
        dead_address() as url,
        server_process(tmp_path, SIGNALBOX_TELEMETRY__OTLP_ENDPOINT=url) as server,
    ):
        assert server.create_room()["room"]
        server.popen.terminate()
        assert server.popen.wait(5) == 0
        assert "Traceback" not in server.log
