import json

import pytest

from tests.support.people import call_as
from tests.support.server import ADMIN_TOKEN, answer_of, refusal_of

VALID = '"developer": "a", "session_id": "s", "event_type": "edit"'
JSON = {"Content-Type": "application/json"}


async def post(room, body, headers=JSON, path="/events"):
    return await room.api.http.post(
        room.prefix + path, content=body, headers=room.headers | headers
    )


def event(extra):
    return f"{{{VALID}, {extra}}}"


BODIES = {
    "cut short": ('{"developer": ', "not valid JSON"),
    "not an object": ("[]", "must be a JSON object"),
    "empty": ("", "developer: field required"),
    "not UTF-8": (b'{"developer": "\xff"}', "UTF-8"),
    "wrong type": (event('"file_path": 7'), "file_path: input should be a valid string"),
    "wrong list": (event('"symbols": "a,b"'), "symbols: input should be a valid list"),
    "wrong time": (event('"timestamp": true'), "timestamp: must be"),
    "blank name": (event('"developer": "<\\u200b>"'), "developer: must not be empty"),
    "too long": (event(f'"task_hint": "{"x" * 501}"'), "task_hint: string should have at most 500"),
    "lone surrogate": (event('"task_hint": "\\ud800"'), "surrogate"),
    "NUL": (event('"file_path": "a\\u0000b"'), "file_path: holds a NUL"),
    "NUL in a list": (event('"symbols": ["a\\u0000"]'), "symbols: holds a NUL"),
    "nested": (event(f'"extra": {"[" * 40}{"]" * 40}'), "extra: nested more than 32"),
    "very nested": (event(f'"extra": {"[" * 100_000}{"]" * 100_000}'), "depth|nested"),
    "huge float": (event('"timestamp": 1e999'), "number"),
    "huge integer": (event(f'"timestamp": {10**30}'), "timestamp: the number is too large"),
    "endless integer": (event(f'"timestamp": {"9" * 5000}'), "number"),
}


@pytest.mark.parametrize(("body", "cause"), BODIES.values(), ids=BODIES)
async def test_a_bad_body_is_refused_with_its_cause(api, room, body, cause):
    for client in (room, room.unversioned()):
        response = await post(client, body)
        assert refusal_of(response) == (400, "invalid_request")
        assert any(part in response.json()["error"] for part in cause.split("|")), response.text
    assert api.count("events") == 0


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("/check?developer=b", "file_path: field required"),
        ("/check?developer=b&file_path=a%00", "NUL"),
        ("/check?developer=b&file_path=%ED%A0%80", "UTF-8"),
        ("/check?developer=b&file_path=a&file_path=b", "file_path: given twice"),
        ("/events?limit=abc", "limit: input should be a valid integer"),
        ("/events?limit=0", "limit: input should be greater"),
        ("/events?cursor=x", "cursor"),
        ("/activity?minutes=" + "9" * 400, "minutes"),
        ("/stream?last_event_id=abc", "last_event_id"),
        ("/team?" + "a=1&" * 200, "more than 100 parameters"),
    ],
    ids=lambda text: text[:40],
)
async def test_a_bad_query_is_refused_with_its_cause(api, room, target, cause):
    response = await api.http.get(f"/api/v1{target}", headers=room.headers)
    assert refusal_of(response) == (400, "invalid_request")
    assert cause in response.json()["error"]


async def test_a_body_may_be_exactly_one_mebibyte(room):
    async def in_chunks(body):
        for start in range(0, len(body), 2**16):
            yield body[start : start + 2**16]

    largest = event('"extra": 1').encode().ljust(2**20)
    answer_of(await post(room, largest), 201)
    for body in (largest + b" ", in_chunks(largest + b" "), largest * 8):
        assert refusal_of(await post(room, body)) == (413, "too_large")


async def test_a_body_must_be_declared_as_json(room):
    body = event('"extra": "\\\\u0000 is only text"')
    assert refusal_of(await post(room, body, {"Content-Type": "text/plain"})) == (415, "json_only")
    as_windows_saves_it = (
        b"\xef\xbb\xbf" + json.dumps(json.loads(body), indent=1).encode() + b"\r\n"
    )
    with_charset = {"Content-Type": "Application/JSON; charset=utf-8"}
    answer_of(await post(room, as_windows_saves_it, with_charset), 201)


@pytest.mark.parametrize(
    ("request_line", "fields", "said"),
    [
        ("POST /rooms", {"label": "a", "repo": "shop"}, "repo: expected owner/name"),
        ("POST /users", {"login": "Jo Smith", "password": "a" * 8}, "login: expected a letter"),
        ("POST /resolutions", {"url": "example.com"}, "url: expected a percent-encoded http"),
        ("POST /branches/settled", {"state": "merged", "at": "HEAD"}, "at: expected 7 to 40 hex"),
        ("GET /events", {"cursor": "2"}, "cursor: expected the `next_cursor`"),
    ],
)
async def test_a_malformed_field_is_explained_in_words(api, room, request_line, fields, said):
    sent = {"developer": "a", "session_id": "s", "file_path": "a", "outcome": "pr", **fields}
    in_room = {"x-agentmash-room": room.ref}
    refused = await call_as(api, ADMIN_TOKEN, *request_line.split(), in_room, **sent)
    assert (refused.status_code, refused.json()["error"][: len(said)]) == (400, said)
