"""The server's own TLS: its files, its handshakes, and a new certificate under open streams."""

import json
import signal
import socket
import ssl
import time
from contextlib import AsyncExitStack, suppress
from datetime import UTC, datetime

import httpx
import pytest
import trio
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization

from config.loader import SettingsError
from config.settings import TlsSettings
from edge.server.stack import STALL_SECONDS
from edge.server.tls import load_certificate
from tests.support.process import server_process
from tests.support.server import answer_of, bearer, serving
from tests.support.time import eventually
from tests.support.tls import Issued, tls_server
from tests.support.wire import Http2Client, connect, read_to_end, read_until, request_head

EDIT = {"developer": "alice", "session_id": "s", "event_type": "edit", "file_path": "a.py"}


@pytest.fixture
def issued(tmp_path):
    return Issued(tmp_path)


@pytest.fixture
async def api(tmp_path, clock, issued):
    files = {"certificate": issued.certificate, "key": issued.key}
    async with serving(tmp_path / "data", clock, tls=files) as api:
        yield api


def encrypted(stream, issued):
    return trio.SSLStream(stream, issued.trust, server_hostname="127.0.0.1")


def wait_for_log(server, text):
    while text not in server.log:
        assert server.popen.poll() is None, server.log
        time.sleep(0.01)


def redate(issued, first_year, last_year):
    key = serialization.load_pem_private_key(issued.key.read_bytes(), None)
    name = x509.Name.from_rfc4514_string("CN=redated")
    dates = (datetime(year, 1, 1, tzinfo=UTC) for year in (first_year, last_year))
    signed = x509.CertificateBuilder(name, name, key.public_key(), 1, *dates).sign(
        key, hashes.SHA256()
    )
    issued.certificate.write_bytes(signed.public_bytes(serialization.Encoding.PEM))


def test_sighup_changes_the_certificate_and_drops_no_stream(tmp_path):
    with tls_server(tmp_path) as server, server.issued.client(server.url) as early:
        key = answer_of(early.post("/rooms", json={"label": "a"}, headers=server.admin))["room"]
        with early.stream("GET", "/api/v1/stream", headers=bearer(key)) as stream:
            frames = (json.loads(line[5:]) for line in stream.iter_lines() if line[:5] == "data:")
            assert next(frames)["type"] == "hello"

            for years, fault in {(2001, 2002): "ended 2002", (2998, 2999): "is not valid"}.items():
                redate(server.issued, *years)
                server.popen.send_signal(signal.SIGHUP)
                wait_for_log(server, f"ERROR kept the earlier certificate: the new one {fault}")

            renewed = Issued(tmp_path)
            good_key = renewed.key.read_bytes()
            renewed.key.write_text("half written")
            server.popen.send_signal(signal.SIGHUP)
            wait_for_log(server, f"ERROR kept the earlier certificate: {renewed.key} holds no")
            assert answer_of(early.get("/healthz", headers={"Connection": "close"}))["ok"]

            renewed.key.write_bytes(good_key)
            server.popen.send_signal(signal.SIGHUP)
            wait_for_log(server, "reloaded the certificate")
            with pytest.raises(httpx.ConnectError, match="CERTIFICATE_VERIFY_FAILED"):
                early.get("/healthz")
            with renewed.client(server.url, bearer(key)) as late:
                assert answer_of(late.post("/events", json=EDIT))["id"] == next(frames)["id"]
            announced = json.loads((server.data / "server.lock").read_text())
            assert announced["certificate"] == renewed.certificate.read_text()

            server.popen.terminate()
            assert next(frames) == {"type": "close", "code": 1001}
        assert server.popen.wait(5) == 0


def test_a_server_starts_on_a_certificate_that_has_ended_and_says_so(issued, tmp_path):
    redate(issued, 2001, 2002)
    with server_process(tmp_path, **issued.variables) as server:
        wait_for_log(server, "WARNING the certificate ended 2002-01-01")


def followed_by_the_ca(join):
    return lambda files: files.certificate.write_text(
        join(files.certificate.read_text(), files.ca.read_text())
    )


def with_passphrase(issued):
    key = serialization.load_pem_private_key(issued.key.read_bytes(), None)
    forms = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    issued.key.write_bytes(key.private_bytes(*forms, serialization.BestAvailableEncryption(b"x")))


def with_the_ca_first(issued):
    issued.certificate.write_text(issued.ca.read_text() + issued.certificate.read_text())


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda files: files.key.unlink(), r"cannot read .*key.pem \(tls.key\): No such file"),
        (lambda files: files.certificate.write_bytes(b"0\x82"), "certificate.pem .* no PEM cert"),
        (lambda files: files.key.write_text(files.ca.read_text()), "key.pem holds no PEM private"),
        (lambda files: files.key.write_text(files.key.read_text()[60:]), "a file is damaged"),
        (followed_by_the_ca(lambda own, ca: own.strip() + ca), r"pem, line \d+: .* of their own"),
        (followed_by_the_ca(lambda own, ca: f"{own}  {ca}"), r"pem, line \d+: .* no indent"),
        (followed_by_the_ca(lambda own, ca: own + ca[1:]), r"pem, line \d+: .* five dashes"),
        (followed_by_the_ca(lambda own, ca: f"{own}\n\ufeff{ca}"), r"line \d+: .* byte order"),
        (followed_by_the_ca(lambda own, ca: own + ca[:200]), "a file is cut short"),
        (with_passphrase, "key.pem has a passphrase"),
        (with_the_ca_first, "not the key of the first certificate"),
    ],
)
def test_a_mistake_in_the_files_is_named(issued, spoil, message):
    spoil(issued)
    with pytest.raises(SettingsError, match=message):
        load_certificate(TlsSettings(certificate=issued.certificate, key=issued.key))


@pytest.mark.parametrize("start", ["", "\ufeff", "Bag Attributes\n    friendlyName: signalbox\n"])
def test_one_file_may_hold_both_as_other_tools_save_it(issued, start):
    own = issued.certificate.read_text()
    both = start + start.join([own, issued.ca.read_text(), issued.key.read_text()])
    issued.certificate.write_bytes(both.replace("\n", "\r\n").encode())
    assert load_certificate(TlsSettings(certificate=issued.certificate)).pem == own


async def test_plain_http_is_told_to_use_https(api):
    answer = await api.http.get(f"http://127.0.0.1:{api.port}/healthz")
    assert (answer.status_code, "https://" in answer.json()["error"]) == (400, True)


async def test_a_browser_is_offered_http2_but_not_for_its_websockets(api, issued):
    issued.trust.set_alpn_protocols(["h2", "http/1.1"])
    async with encrypted(await connect(api.port), issued) as stream:
        client = Http2Client(stream)
        assert await client.get("/healthz", {}) == 200
        assert stream.selected_alpn_protocol() == "h2"
        assert client.h2.remote_settings.enable_connect_protocol == 0


async def test_a_handshake_that_stalls_is_closed(api, clock):
    async with await connect(api.port) as stream:
        await stream.send_all(b"\x16\x03\x01")
        await trio.sleep(0.05)
        clock.advance(seconds=11)
        assert await read_to_end(stream) == b""


async def test_a_reader_that_has_stopped_does_not_hold_up_a_stop(tmp_path, clock, issued):
    files = {"certificate": issued.certificate, "key": issued.key}
    async with AsyncExitStack() as outlasting, serving(tmp_path / "data", clock, tls=files) as api:
        raw = await outlasting.enter_async_context(await connect(api.port, receive_buffer=4096))
        api.http = await outlasting.enter_async_context(
            httpx.AsyncClient(base_url=api.url, verify=issued.trust, trust_env=False)
        )
        room, stream = await api.create_room(), encrypted(raw, issued)
        await stream.send_all(request_head("GET", "/api/v1/stream", room.headers))
        await read_until(stream, b"hello")
        while api.services.feed.budget.in_use:  # until it is dropped for being behind
            await room.edit("alice", symbols=[f"{n:0120}" for n in range(500)])
        stopping = trio.current_time()
        clock.trio.rate = 20
    assert trio.current_time() - stopping < STALL_SECONDS


async def test_a_call_that_was_shaking_hands_at_a_stop_is_answered(tmp_path, clock, issued):
    async def call_late(port, task_status):
        async with await connect(port) as raw:
            await trio.sleep(0.05)  # to be accepted
            task_status.started()
            await eventually(lambda: stopping)
            stream = encrypted(raw, issued)
            await stream.send_all(request_head("GET", "/healthz", {}))
            assert (await read_to_end(stream)).endswith(b'{"ok":true}')

    files, stopping = {"certificate": issued.certificate, "key": issued.key}, False
    async with trio.open_nursery() as callers, serving(tmp_path / "data", clock, tls=files) as api:
        await callers.start(call_late, api.port)
        stopping = True


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
async def test_records_may_arrive_in_pieces_and_a_close_is_announced(api, issued, version):
    raw = await connect(api.port)

    async def trickle(data):
        for start in range(0, len(data), 13):
            await trio.SocketStream.send_all(raw, data[start : start + 13])

    raw.send_all, issued.trust.maximum_version = trickle, version
    async with encrypted(raw, issued) as stream:
        await stream.send_all(request_head("GET", "/healthz", {}))
        await read_until(stream, b'{"ok":true}')
        await stream.send_all(request_head("GET", "/healthz", {"Connection": "close"}))
        # Trio raises if the connection ends without TLS's own goodbye.
        assert (await read_to_end(stream)).endswith(b'{"ok":true}')


@pytest.mark.parametrize("ending", ["goodbye", "garbage", "reset"])
async def test_however_a_client_leaves_its_stream_is_freed(api, issued, ending):
    async with httpx.AsyncClient(
        base_url=api.url, verify=issued.trust, trust_env=False
    ) as api.http:
        room = await api.create_room()
    raw = await connect(api.port)
    stream = encrypted(raw, issued)
    await stream.send_all(request_head("GET", "/api/v1/stream", room.headers))
    await read_until(stream, b"hello")
    assert api.services.feed.budget.in_use == 1
    async with raw:
        if ending == "goodbye":
            with suppress(trio.BrokenResourceError):
                await stream.unwrap()
        elif ending == "garbage":
            await raw.send_all(b"\x17\x03\x03\x00\x20" + bytes(32))
        else:
            raw.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, b"\1\0\0\0\0\0\0\0")
            await raw.aclose()
        await eventually(lambda: api.services.feed.budget.in_use == 0)
