"""What holds for every operation, on both transports."""

import pytest
import trio

from edge.api.agwp.envelope import error_info
from edge.api.decoding import decode_json
from edge.core.errors import Code, Refusal
from edge.repos import context, service
from tests.support.agwp import REPO
from tests.support.time import eventually

LONG_POLL = {"stream": "main", "wait_version_gt": 9, "wait_ms": 30_000}


async def test_an_error_carries_the_callers_request_id_and_its_details_as_text(admin, history):
    move = {"stream": "main", "expected_version": 7, "new_head": await history.commit({"a": "1"})}
    failed = await admin.failure("Stream.CompareAndSwap", headers={"X-Request-Id": "r-1"}, **move)
    assert failed.error == {
        "code": "stream_moved",
        "message": failed.message,
        "retryable": True,
        "retry_after_ms": 0,
        "request_id": "r-1",
        "details": {"stream": "main", "head": "", "version": "0"},
    }


@pytest.mark.parametrize("code", Code, ids=lambda code: code.name)
def test_every_429_and_503_says_how_long_to_wait(code):
    error = error_info(Refusal(code, "Why.", path="caf\udce9"), "r-1")
    assert bool(error.retry_after_ms) == (code.status in (429, 503))
    assert error.details == {"path": "caf?"}


async def test_the_idempotency_header_stands_for_the_field(admin):
    keyed = {"headers": {"Idempotency-Key": "k"}, "name": "acme/new"}
    made = await admin("Repository.Create", **keyed)
    assert await admin("Repository.Create", name="acme/new", idempotency_key="k") == made
    assert await admin.code("Repository.Create", idempotency_key="j", **keyed) == "invalid_argument"


async def test_a_nul_in_any_text_is_refused(admin):
    for name, fields in [
        ("Stream.ReadHead", {"stream": "main\0"}),
        ("Admin.MintCredential", {"scope": {"repos": ["a\0"]}}),
    ]:
        failed = await admin.failure(name, **fields)
        assert (failed.code, "NUL" in failed.message) == ("invalid_argument", True)


async def test_a_request_over_8_mib_is_too_large(admin):
    assert await admin.code("Repository.Configure", description="x" * 2**23) == "too_large"


async def test_a_change_goes_on_past_its_deadline(api, admin):
    async with api.services.repos.turn("stream", 1, "dev"):
        late = await admin.code("Stream.Create", name="dev", headers={"Request-Timeout": "300"})
    assert late == "deadline_exceeded"
    await eventually(lambda: api.count("streams") == 2)


@pytest.mark.settings(repos={"default_deadline_ms": 25_000})
async def test_a_call_with_no_deadline_gets_the_servers(api, admin, clock):
    async def pass_the_deadline():
        await eventually(lambda: api.services.repos._next_entry)
        clock.advance(seconds=25)

    async with trio.open_nursery() as nursery:
        nursery.start_soon(pass_the_deadline)
        error = (await admin.failure("Stream.ReadHead", **LONG_POLL)).error
    assert (error["code"], error["retryable"]) == ("deadline_exceeded", True)
    assert "25000 ms" in error["message"]


async def test_a_long_poll_tells_a_revoked_credential_nothing(
    api, admin, acting_as, history, set_head
):
    reader = await acting_as("agent:bot", "reader")
    credential = (await reader("Protocol.Whoami"))["credential_id"]

    async def poll():
        code = await reader.code("Stream.ReadHead", stream="main", wait_ms=30_000)
        assert code == "unauthenticated"

    async with trio.open_nursery() as nursery:
        nursery.start_soon(poll)
        await eventually(lambda: api.services.repos._next_entry)
        await admin("Admin.RevokeCredential", credential_id=credential)
        await set_head(await history.commit({"a": "1"}))


@pytest.mark.settings(limits={"requests_per_second": 1, "burst": 3})
async def test_a_credentials_bucket_counts_every_call_but_open_ones(admin, clock):
    clock.trio.rate = 0
    caller = admin.using((await admin("Admin.MintCredential"))["token"])
    for name in ("Protocol.Whoami", "Stream.List", "Repository.List", "Protocol.Negotiate"):
        await caller(name)
    error = (await caller.failure("Protocol.Whoami")).error
    assert (error["code"], error["retryable"]) == ("rate_limited", True)
    assert error["retry_after_ms"] == pytest.approx(1000, abs=1)


async def test_a_repositorys_bucket_is_shared_by_its_callers(admin, acting_as, clock):
    reader = await acting_as("user:ann", "reader")
    await admin("Repository.Configure", quota={"requests_per_second": 1, "burst": 1})
    clock.trio.rate = 0
    await admin("Stream.List")
    assert await reader.code("Stream.List") == "rate_limited"
    await reader("Protocol.Whoami")


async def test_too_much_in_flight_is_unavailable(admin, monkeypatch):
    monkeypatch.setattr(service, "MOST_IN_FLIGHT", 0)
    error = (await admin.failure("Stream.Create", name="dev")).error
    assert (error["code"], error["retryable"], error["retry_after_ms"]) == (
        "unavailable",
        True,
        1000,
    )


@pytest.mark.logs_errors
async def test_a_fault_in_the_server_is_internal_and_shows_nothing(admin, monkeypatch):
    async def broken(ctx, request):
        raise ValueError("a secret")

    monkeypatch.setitem(context.OPERATIONS, "Stream.List", broken)
    failed = await admin.failure("Stream.List")
    assert (failed.code, "secret" in failed.message) == ("internal", False)
    assert (await admin("Repository.Describe"))["name"] == REPO


@pytest.mark.parametrize(
    ("name", "fields", "culprit"),
    [
        (
            "Integration.Integrate",
            {"proposal": "p", "fencing_tokens": [1] * 10_001},
            "fencing_tokens",
        ),
        ("Workspace.Sync", {"name": "w", "resolutions": [{}] * 10_001}, "resolutions"),
        (
            "Admin.MintCredential",
            {"scope": {"operations": ["publish"] * 10_001}},
            "scope.operations",
        ),
    ],
)
async def test_a_long_list_is_refused_before_its_items_are_read(admin, name, fields, culprit):
    failed = await admin.failure(name, **fields)
    assert (failed.code, failed.message) == ("invalid_argument", f"{culprit}: at most 10000 items.")


def test_millions_of_values_are_refused_before_they_are_walked():
    body = b'{"operations": [' + b"{}," * 500_000 + b"{}]}"
    with pytest.raises(Refusal, match="operations: holds more than 500000 values"):
        decode_json(body, "application/json")
