"""Every transport, through the server's own TLS and through the shipped nginx example."""

import hashlib
import json
import random
import time
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import httpx
import pytest
import trio
import trio_websocket

from edge.common.agwp import agwp_pb2 as pb
from edge.common.agwp.methods import METHODS
from edge.common.tokens import new_id
from tests.git.client import Folder, remote
from tests.support.everyday import dead_address
from tests.support.grpc_calls import error_of, grpc, stub
from tests.support.nginx import nginx_before
from tests.support.process import server_process
from tests.support.server import answer_of, bearer, refusal_of
from tests.support.tls import Issued, tls_server

EDIT = {"developer": "alice", "session_id": "s", "event_type": "edit", "file_path": "a.py"}


@pytest.fixture(scope="module", params=["own", "nginx"])
def front(request, tmp_path_factory):
    home = tmp_path_factory.mktemp(request.param)
    with ExitStack() as stack:
        if request.param == "own":
            server = stack.enter_context(tls_server(home))
            issued, port = server.issued, server.port
        else:
            proxy = {"SIGNALBOX_SERVER__TRUSTED_PROXIES": "127.0.0.1"}
            server, issued = stack.enter_context(server_process(home, **proxy)), Issued(home)
            port = stack.enter_context(nginx_before(server.port, issued, home))
        url = f"https://127.0.0.1:{port}"
        yield SimpleNamespace(
            kind=request.param,
            server=server,
            issued=issued,
            port=port,
            url=url,
            admin=stack.enter_context(issued.client(url, server.admin)),
            token=server.admin["Authorization"].removeprefix("Bearer "),
        )


@pytest.fixture
def key(front):
    return answer_of(front.admin.post("/rooms", json={"label": "shop"}))["room"]


@pytest.fixture
def repo(front):
    return answer_of(front.admin.post("/v1/repos", json={"name": new_id("acme/shop")}))["name"]


def report(front, key):
    return answer_of(front.admin.post("/api/v1/events", json=EDIT, headers=bearer(key)))["id"]


@contextmanager
def grpc_to(front):
    trust = grpc.ssl_channel_credentials(front.issued.ca.read_bytes())
    options = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]
    with grpc.secure_channel(f"127.0.0.1:{front.port}", trust, options) as channel:

        def call(name, request, token=front.token):
            metadata = [("authorization", f"Bearer {token}")]
            return stub(channel, METHODS[name])(request, metadata=metadata, timeout=30)

        yield call


def test_links_name_the_https_address_that_was_called(front):
    made = answer_of(front.admin.post("/rooms", json={"label": "shop"}))
    assert made["dashboard_url"] == f"{front.url}/r/{made['room_ref']}"


def test_sse_frames_come_at_once(front, key):
    with front.admin.stream("GET", "/api/v1/stream", headers=bearer(key)) as stream:
        frames = (json.loads(line[5:]) for line in stream.iter_lines() if line.startswith("data:"))
        assert next(frames)["type"] == "hello"
        for _ in range(3):
            assert report(front, key) == next(frames)["id"]


async def test_websocket_frames_come_at_once(front, key):
    url = f"wss://127.0.0.1:{front.port}/api/v1/live?room={key}"
    async with trio_websocket.open_websocket_url(url, front.issued.trust) as socket:
        assert json.loads(await socket.get_message())["type"] == "hello"
        assert report(front, key) == json.loads(await socket.get_message())["id"]


def test_grpc_uploads_downloads_and_refuses_with_details(front, repo):
    envelope = b"blob 3000000\0" + random.Random(1).randbytes(3_000_000)
    object_id, size = hashlib.sha1(envelope).hexdigest(), len(envelope)
    chunks = (
        {"object_id": object_id, "total_size": size, "data": envelope[start : start + 2**20]}
        | {"last": start + 2**20 >= size}
        for start in range(0, size, 2**20)
    )
    with grpc_to(front) as call:
        uploads = (pb.UploadRequest(repo=repo, chunk=chunk) for chunk in chunks)
        assert call("Object.Upload", uploads).stored == [object_id]
        fetched = call("Object.Get", pb.GetObjectRequest(repo=repo, object_id=object_id))
        assert b"".join(chunk.data for chunk in fetched) == envelope
        with pytest.raises(grpc.RpcError) as refused:
            call("Protocol.Whoami", METHODS["Protocol.Whoami"].request(), token="agt_unknown")
        assert error_of(refused.value)["code"] == "unauthenticated"


def test_grpc_events_come_at_once_beside_plain_calls(front, repo):
    with grpc_to(front) as call:
        events = call("Event.Subscribe", pb.SubscribeRequest(repo=repo, after_seq=0))
        assert next(events).topic == "repo.init"
        answer_of(front.admin.post(f"/v1/repos/{repo}/streams", json={"name": "next"}))
        assert "stream.create" in (event.topic for event in events)


@pytest.mark.parametrize("version", ["HTTP/1.1", "HTTP/2"])
async def test_a_large_push_comes_back_whole(front, repo, tmp_path, version):
    """It is over every limit that nginx has by default, and over AGWP's for a request."""
    url, how = remote(front.url, front.token, repo), ("-c", f"http.version={version}")
    quick = ("-c", "core.compression=0")
    trust = {"GIT_SSL_CAINFO": str(front.issued.ca)}
    ours, theirs = Folder(tmp_path / "ours"), Folder(tmp_path / "theirs")
    await ours.git("init", "--initial-branch=main")
    (ours.path / "big.bin").write_bytes(content := random.Random(2).randbytes(24 * 2**20))
    await ours.git(*quick, "add", "big.bin")
    await ours.git("commit", "-m", "Add a large file")
    await ours.git(*how, *quick, "push", url, "main", **trust)
    await theirs.git(*how, "clone", url, ".", **trust)
    assert await trio.Path(theirs.path / "big.bin").read_bytes() == content


def test_a_body_that_is_too_large_is_refused_in_our_own_words(front, key):
    sent = EDIT | {"task_hint": "x" * 2**21}
    refused = front.admin.post("/api/v1/events", json=sent, headers=bearer(key))
    assert refusal_of(refused) == (413, "too_large")


def test_no_log_has_a_key_or_an_address_that_the_client_made_up(front, key):
    made_up = {"X-Forwarded-For": "192.0.2.7"}
    front.admin.get(f"/rooms/{key}", headers=made_up)
    request_id = front.admin.get(f"/team?room={key}", headers=made_up).headers["x-request-id"]
    logs = list(front.server.home.glob("*.log"))
    while sum(request_id in log.read_text() for log in logs) < 1 + (front.kind == "nginx"):
        time.sleep(0.01)
    logged = "".join(log.read_text() for log in logs)
    assert key not in logged
    assert "192.0.2.7" not in logged


def test_nginx_logs_no_key_while_the_server_is_down(tmp_path):
    issued = Issued(tmp_path)
    with (
        dead_address() as down,
        nginx_before(down.rpartition(":")[2], issued, tmp_path) as port,
        issued.client(f"https://127.0.0.1:{port}") as client,
    ):
        assert [client.get("/live?room=mash_0").status_code for _ in range(2)] == [502, 502]
    logged = "".join(log.read_text() for log in tmp_path.glob("*.log"))
    assert ('"GET /live" 502' in logged, "mash_" in logged) == (True, False)


def test_a_client_that_does_not_know_the_ca_is_stopped(front):
    with pytest.raises(httpx.ConnectError, match="CERTIFICATE_VERIFY_FAILED"):
        httpx.get(f"{front.url}/healthz", trust_env=False)
