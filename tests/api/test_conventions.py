import logging
import re

import pytest

from edge.rooms import check
from tests.support.server import bearer, refusal_of
from tests.support.time import eventually


async def test_every_error_has_one_shape_and_the_requests_id(api, room):
    for method, path, refusal in [
        ("GET", "/api/v1/nowhere", (404, "not_found")),
        ("GET", "/api/v1//room", (404, "not_found")),
        ("PUT", "/api/v1/events", (405, "method_not_allowed")),
        ("GET", "/api/v1/live", (426, "upgrade_required")),
        ("GET", "/check", (400, "invalid_request")),
    ]:
        response = await api.http.request(method, path, headers=room.headers)
        assert refusal_of(response) == refusal
        assert set(response.json()) == {"error", "code", "request_id"}
        assert response.json()["request_id"] == response.headers["x-request-id"]
    assert (await api.http.put("/events")).headers["Allow"] == "GET, HEAD, POST"


@pytest.mark.logs_errors
async def test_a_fault_is_logged_under_the_id_that_the_caller_is_given(room, monkeypatch, caplog):
    monkeypatch.setattr(check, "presences", None)
    response = await room.get("/check", developer="bob", file_path="a")
    assert refusal_of(response) == (500, "internal")
    assert f"request {response.json()['request_id']} failed" in caplog.text


async def test_any_origin_may_call_v1_and_no_other_route(api, room):
    preflight = await api.http.options("/api/v1/events", headers={"Origin": "https://example.com"})
    assert (preflight.status_code, preflight.headers["access-control-max-age"]) == (204, "600")
    assert set(preflight.headers["access-control-allow-headers"].split(", ")) >= {
        *("content-type", "authorization", "idempotency-key"),
        *("x-agentmash-room", "x-agentmash-token", "x-agentmash-user"),
    }
    for response in (preflight, await room.get("/room"), await api.http.get("/api/v1/room")):
        assert response.headers["access-control-allow-origin"] == "*"
        assert response.headers["access-control-expose-headers"].split(", ") == [
            *("x-request-id", "retry-after", "ratelimit-limit", "ratelimit-remaining"),
            *("ratelimit-reset", "idempotent-replayed"),
        ]
    assert "access-control-allow-origin" not in (await room.unversioned().get("/room")).headers


async def test_a_request_logs_one_line_with_nothing_that_the_client_wrote(api, room, caplog):
    caplog.set_level(logging.INFO, "signalbox")
    logging.getLogger("httpx").setLevel(logging.WARNING)
    query = {"room": room.key, "developer": "private", "file_path": "private"}
    response = await api.http.get("/check", params=query, headers={"User-Agent": "private"})
    await api.http.request("PRIVATE", f"/{room.key}", headers=bearer(room.key), content="private")
    await eventually(lambda: len(caplog.messages) == 2)
    lines = [re.sub(r"ms=\d+\.\d", "ms=T", line) for line in caplog.messages]
    request_id = response.headers["x-request-id"]
    assert lines[0] == f'id={request_id} route="GET /check" status=200 ms=T remote=127.0.0.1'
    assert lines[1].endswith(' route="- -" status=404 code=not_found ms=T remote=127.0.0.1')
