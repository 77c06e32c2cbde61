"""What only gRPC has. tests/repos runs every operation over it."""

import gzip
import hashlib
import logging
import random
from contextlib import AsyncExitStack
from functools import partial
from unittest.mock import patch

import pytest
import trio

from edge.common.agwp import agwp_pb2 as pb
from edge.common.agwp.methods import METHODS
from tests.support.agwp import REPO, Failed, GrpcClient
from tests.support.grpc_calls import blocking, channel_to, error_of, grpc, stub
from tests.support.server import ADMIN, ADMIN_TOKEN, bearer, serving
from tests.support.time import eventually
from tests.support.wire import Http2Client, connect, grpc_message

METADATA = [("authorization", f"Bearer {ADMIN_TOKEN}")]
LONG_POLL = {"repo": REPO, "stream": "main", "wait_version_gt": 9, "wait_ms": 30_000}


@pytest.fixture
async def admin(api):
    client = GrpcClient(api, ADMIN_TOKEN)
    await client("Repository.Create", name=REPO)
    return client


@pytest.fixture
def channel(api, admin):
    with channel_to(api.port) as channel:
        yield channel


@pytest.fixture
async def raw(api, admin):
    async with await connect(api.port) as stream:
        yield Http2Client(stream, acknowledges=False)


@pytest.fixture
def logged(caplog):
    caplog.set_level(logging.INFO, "signalbox.requests")
    return lambda name: [line for line in caplog.messages if METHODS[name].grpc_path in line]


def call(channel, name, request, **options):
    options = {"metadata": METADATA, **options}
    return blocking(partial(stub(channel, METHODS[name]), request, **options))


async def failure_of(calling):
    with pytest.raises(grpc.RpcError) as failed:
        await calling
    return failed.value


def blob(size):
    envelope = b"blob %d\0" % size + random.Random(size).randbytes(size)
    return hashlib.sha1(envelope).hexdigest(), envelope


async def test_an_error_has_a_status_a_message_and_details(channel):
    request = pb.ReadHeadRequest(repo=REPO, stream="naïve 100%")
    metadata = [*METADATA, ("x-request-id", "mine-1")]
    failure = await failure_of(call(channel, "Stream.ReadHead", request, metadata=metadata))
    error = error_of(failure)
    assert (failure.code(), failure.details()) == (grpc.StatusCode.NOT_FOUND, error["message"])
    assert (error["request_id"], error["details"]) == ("mine-1", {"stream": "naïve 100%"})
    assert dict(failure.trailing_metadata())["x-request-id"] == "mine-1"


async def test_an_unknown_method_is_unimplemented(channel):
    failure = await failure_of(blocking(channel.unary_unary("/agwp.v1.Nothing/Here"), b""))
    assert failure.code() == grpc.StatusCode.UNIMPLEMENTED
    assert error_of(failure)["code"] == "unimplemented"


async def test_many_calls_share_a_connection_with_a_long_poll(channel):
    async with trio.open_nursery() as polls:
        polls.start_soon(call, channel, "Stream.ReadHead", pb.ReadHeadRequest(**LONG_POLL))
        async with trio.open_nursery() as nursery:
            for n in range(120):  # more than a connection takes at once
                request = pb.CreateStreamRequest(repo=REPO, name=f"s{n}")
                nursery.start_soon(call, channel, "Stream.Create", request)
        assert len((await call(channel, "Stream.List", pb.RepoRequest(repo=REPO))).streams) == 121
        polls.cancel_scope.cancel()


@pytest.mark.parametrize("compression", [grpc.Compression.Gzip, grpc.Compression.Deflate])
async def test_a_request_may_be_compressed(channel, compression):
    request = pb.ConfigureRepoRequest(repo=REPO, description="a" * 300)
    answer = await call(channel, "Repository.Configure", request, compression=compression)
    assert answer.description == request.description


async def test_one_upload_carries_several_objects_to_one_repository(channel):
    def requests(*repos):
        for size, repo in enumerate(repos):
            oid, data = blob(size)
            yield pb.UploadRequest(repo=repo, chunk={"object_id": oid, "data": data, "last": True})

    answer = await call(channel, "Object.Upload", requests(REPO, "", REPO))
    assert list(answer.stored) == [blob(size)[0] for size in range(3)]
    failure = await failure_of(call(channel, "Object.Upload", requests(REPO, "acme/other")))
    assert error_of(failure)["message"].startswith("repo:")


async def test_an_upload_that_is_refused_early_leaves_its_connection_usable(channel):
    chunks = (pb.UploadRequest(repo=REPO, chunk={"data": bytes(2**20)}) for _ in range(20))
    failure = await failure_of(call(channel, "Object.Upload", chunks, metadata=[]))
    assert failure.code() == grpc.StatusCode.UNAUTHENTICATED
    assert (await call(channel, "Protocol.Whoami", pb.Empty())).method == "bootstrap"


@pytest.mark.parametrize(
    ("headers", "body", "code", "cause"),
    [
        ({}, b"", "invalid_argument", "no request"),
        ({}, grpc_message(b"") * 2, "invalid_argument", "one request"),
        ({}, grpc_message(b"abc")[:-1], "invalid_argument", "middle of a message"),
        ({}, grpc_message(b"\xff\xff"), "invalid_argument", "not a valid RepoRequest"),
        ({}, grpc_message(b"\n\x01\xff"), "invalid_argument", "not a valid RepoRequest"),
        ({}, grpc_message(b"abc", True), "invalid_argument", "neither gzip"),
        ({}, grpc_message(gzip.compress(b"")[:-3], True), "invalid_argument", "cut short"),
        ({}, grpc_message(gzip.compress(bytes(9 * 2**20)), True), "too_large", "8192 KiB"),
        ({}, b"\0\xff\xff\xff\xff", "too_large", "8192 KiB"),
        ({"grpc-timeout": "soon"}, None, "invalid_argument", "grpc-timeout"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_malformed_call_is_told_why(raw, headers, body, code, cause):
    stream = await raw.start_grpc("Stream.List", ADMIN | headers, body)
    await raw.until(lambda: stream in raw.ended)
    assert raw.headers[stream][b"ag-error-code"] == code.encode()
    assert cause in raw.headers[stream][b"grpc-message"].decode()


async def test_the_server_keeps_the_callers_deadline(raw, clock):
    stream = await raw.start_grpc("Stream.ReadHead", ADMIN | {"grpc-timeout": "20m"}, **LONG_POLL)
    await raw.until(lambda: stream in raw.ended)
    assert raw.headers[stream][b"grpc-status"] == b"4"


async def test_each_call_has_one_log_line_with_its_outcome(admin, raw, logged):
    trace = "4bf92f3577b34da6a3ce929d0e0e4736"
    await admin("Stream.List", headers={"traceparent": f"00-{trace}-00f067aa0ba902b7-00"})
    await admin.using("agt_secret").failure("Stream.List")
    raw.h2.reset_stream(await raw.start_grpc("Stream.ReadHead", ADMIN, **LONG_POLL))
    await raw.flush()
    await eventually(lambda: logged("Stream.ReadHead"))
    answered, refused = logged("Stream.List")
    assert "status=200" in answered
    assert answered.endswith(f"remote=127.0.0.1 trace_id={trace}")
    assert "status=401" in refused
    assert "secret" not in refused
    assert len(logged("Stream.ReadHead")) == 1


async def test_a_cancelled_subscription_frees_its_slot_at_once(api, raw):
    stream = await raw.start_grpc("Event.Subscribe", ADMIN, repo=REPO)
    await raw.until(lambda: stream in raw.status)
    assert api.services.feed.budget.in_use == 1
    raw.h2.reset_stream(stream)
    await raw.flush()
    await eventually(lambda: api.services.feed.budget.in_use == 0)


@pytest.mark.parametrize("transport", ["grpc", "http2"])
async def test_a_stalled_download_is_reset_alone(admin, raw, clock, transport):
    oid, envelope = blob(3 * 2**20)
    await admin.upload(oid, envelope)
    if transport == "grpc":
        stream = await raw.start_grpc("Object.Get", ADMIN, repo=REPO, object_id=oid)
    else:
        stream = await raw.start("GET", f"/v1/repos/{REPO}/objects/{oid}", ADMIN)
    await raw.until(lambda: len(raw.body[stream]) == 2**16 - 1)
    for _ in range(2):  # the first minute may have seen progress
        assert await raw.get("/healthz", {}) == 200
        clock.advance(seconds=60)
    await raw.until(lambda: stream in raw.reset)


@pytest.mark.parametrize("transport", ["grpc", "http2"])
async def test_a_download_ends_with_its_credential(admin, raw, transport):
    oid, envelope = blob(4 * 2**20)
    await admin.upload(oid, envelope)
    minted = await admin("Admin.MintCredential")
    headers = bearer(minted["token"])
    if transport == "grpc":
        stream = await raw.start_grpc("Object.Get", headers, repo=REPO, object_id=oid)
    else:
        stream = await raw.start("GET", f"/v1/repos/{REPO}/objects/{oid}", headers)
    await raw.until(lambda: raw.body[stream])
    await admin("Admin.RevokeCredential", credential_id=minted["credential"]["id"])
    raw.h2.increment_flow_control_window(2**24, stream)
    await raw.flush()
    await raw.until(lambda: stream in (raw.ended if transport == "grpc" else raw.reset))
    assert len(raw.body[stream]) < 3 * 2**20
    assert raw.headers[stream].get(b"grpc-status") == (b"16" if transport == "grpc" else None)


async def test_an_upload_ends_with_its_credential(admin, raw):
    oid, envelope = blob(100)
    minted = await admin("Admin.MintCredential")
    start = {"repo": REPO, "chunk": {"object_id": oid, "data": envelope[:50]}}
    stream = await raw.start_grpc("Object.Upload", bearer(minted["token"]), end=False, **start)
    await admin("Admin.RevokeCredential", credential_id=minted["credential"]["id"])
    rest = pb.UploadRequest(chunk={"data": envelope[50:], "last": True})
    raw.h2.send_data(stream, grpc_message(rest.SerializeToString()), end_stream=True)
    await raw.flush()
    await raw.until(lambda: stream in raw.ended)
    assert raw.headers[stream][b"ag-error-code"] == b"unauthenticated"
    assert (await admin("Object.Missing", object_ids=[oid]))["missing"] == [oid]


async def test_a_stop_tells_subscribers_to_come_back(tmp_path, clock):
    async with AsyncExitStack() as outlasting_the_server:
        async with serving(tmp_path, clock) as api:
            admin = GrpcClient(api, ADMIN_TOKEN)
            await admin("Repository.Create", name=REPO)
            next_event = await outlasting_the_server.enter_async_context(admin.subscribe())
        with pytest.raises(Failed, match="restarting"):
            await next_event()


async def test_a_long_frame_may_come_with_the_acknowledgement_of_the_settings(raw):
    await raw.flush()
    while raw.h2.max_outbound_frame_size == 2**14:
        raw.h2.receive_data(await raw.stream.receive_some())
    with patch.object(raw, "flush", trio.lowlevel.checkpoint):  # so that all goes in one write
        stream = await raw.start_grpc(
            "Object.Missing", ADMIN, repo=REPO, object_ids=["0" * 40] * 900
        )
    await raw.flush()
    await raw.until(lambda: stream in raw.ended)
    assert raw.headers[stream][b"grpc-status"] == b"0"


async def test_data_that_was_on_its_way_when_a_call_was_refused_brings_no_reset(raw):
    stream = await raw.start_grpc("Object.Upload", {}, end=False)
    await raw.until(lambda: stream in raw.ended)
    assert await raw.get("/healthz", {}) == 200
    raw.h2.send_data(stream, b"late")
    assert await raw.get("/healthz", {}) == 200
    assert (raw.headers[stream][b"grpc-status"], raw.reset) == (b"16", set())
