"""The server as an operator meets it: a process, its signals, its folder and its disk."""

import json
import os
import resource
import shutil
import signal
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import count

import apsw
import httpx
import pytest

from storage.writer import Writer
from tests.support.process import run_signalbox, server_process
from tests.support.server import bearer, refusal_of, serving
from tests.support.wire import WEBSOCKET_UPGRADE, request_head

EDIT = {"developer": "alice", "session_id": "s", "event_type": "edit", "file_path": "a.py"}


def room_client(server, key):
    return httpx.Client(base_url=server.url, headers=bearer(key))


def stored_ids(client):
    ids, cursor = set(), ""
    while cursor is not None:
        page = client.get("/events", params={"limit": 1000, "cursor": cursor}).json()
        ids |= {event["id"] for event in page["events"]}
        cursor = page["next_cursor"]
    return ids


def receive_until(stream, marker):
    received = b""
    while marker not in received and (data := stream.recv(2**16)):
        received += data
    return received


def test_the_quickstart_lines_show_a_collision_on_every_start(tmp_path):
    for _ in range(2):
        with server_process(tmp_path, "--quickstart") as server:
            while "as bob" not in server.output:
                time.sleep(0.02)
            lines = [line for line in server.output.splitlines() if line.startswith("curl")]
            report, ask = (json.loads(subprocess.check_output(line, shell=True)) for line in lines)
            assert report["ok"] is True
            assert ask["advice"]["text"].startswith("[AgentMash: ACTIVE COLLISION]")
            assert len(httpx.get(f"{server.url}/rooms", headers=server.admin).json()["rooms"]) == 1
            assert "mash_" not in server.log
            assert "sbx_" not in server.log + server.output


def test_the_data_folder_is_private_and_refuses_a_second_server(tmp_path):
    with server_process(tmp_path) as server:
        server.create_room()
        modes = {file.name: file.stat().st_mode & 0o777 for file in server.data.iterdir()}
        assert {"signalbox.db", "signalbox.db-wal", "bootstrap-token"} <= set(modes)
        assert (set(modes.values()), server.data.stat().st_mode & 0o777) == ({0o600}, 0o700)

        second = run_signalbox(tmp_path, "serve", "--bind", "127.0.0.1:0")
        assert second.returncode == 1
        assert f"another server (pid {server.popen.pid}, {server.url})" in second.stderr
        taken = run_signalbox(
            tmp_path, "serve", "--data", "x", "--bind", f"127.0.0.1:{server.port}"
        )
        assert "Address already in use" in taken.stderr
        assert "Traceback" not in second.stderr + taken.stderr


@pytest.mark.parametrize(
    ("variables", "named"),
    [
        ({"SIGNALBOX_LIMITS__BURTS": "1"}, "limits.burts"),
        ({"SIGNALBOX_BOOTSTRAP_TOKEN": "short"}, "SIGNALBOX_BOOTSTRAP_TOKEN): it must be 16"),
    ],
)
def test_a_bad_setting_stops_the_start(tmp_path, variables, named):
    result = run_signalbox(tmp_path, "serve", "--bind", "127.0.0.1:0", **variables)
    assert (result.returncode, named in result.stderr) == (1, True)
    assert "Traceback" not in result.stderr


def test_every_acknowledged_write_survives_kill_9(tmp_path):
    acknowledged, numbers, enough = {}, count(), threading.Event()

    def post(client, number):
        return client.post("/events", json=EDIT, headers={"Idempotency-Key": str(number)})

    def write_until_killed(server, key):
        with room_client(server, key) as client, suppress(httpx.TransportError):
            while (number := next(numbers)) < 20_000:
                acknowledged[number] = post(client, number).raise_for_status().json()["id"]
                if len(acknowledged) >= 300:
                    enough.set()

    with server_process(tmp_path) as server, ThreadPoolExecutor(8) as pool:
        key = server.create_room()["room"]
        for _ in range(8):
            pool.submit(write_until_killed, server, key)
        assert enough.wait(60)
        server.popen.send_signal(signal.SIGKILL)

    with server_process(tmp_path) as server, room_client(server, key) as client:
        assert stored_ids(client) >= set(acknowledged.values())
        # Retrying everything, answered or not, leaves each write made exactly once.
        retried = {number: post(client, number).json()["id"] for number in range(next(numbers))}
        assert retried.items() >= acknowledged.items()
        assert stored_ids(client) == set(range(1, len(retried) + 1))


def test_sigterm_closes_a_thousand_streams_and_exits_despite_a_stalled_one(tmp_path):
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 4096), hard))

    def open_stream(key, websocket):
        stream = sockets.enter_context(socket.socket())
        stream.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        stream.settimeout(30)
        stream.connect(("127.0.0.1", server.port))
        path, upgrade = ("/live", WEBSOCKET_UPGRADE) if websocket else ("/stream", {})
        stream.sendall(request_head("GET", path, bearer(key) | upgrade))
        assert b"hello" in receive_until(stream, b"hello")
        return stream

    limits = {"SIGNALBOX_LIMITS__STREAMS_PER_CREDENTIAL": "2000"}
    with server_process(tmp_path, **limits) as server, ExitStack() as sockets:
        quiet, busy = (server.create_room()["room"] for _ in range(2))
        streams = [open_stream(quiet, websocket=n % 2) for n in range(999)]
        open_stream(busy, websocket=False)
        with room_client(server, busy) as client:
            assert refusal_of(client.get("/stream")) == (429, "stream_limit")
            for _ in range(12):  # more than the sockets buffer, and less than a reader may lag
                symbols = [f"{n:0120}" for n in range(500)]
                client.post("/events", json=EDIT | {"symbols": symbols}).raise_for_status()

        server.popen.send_signal(signal.SIGTERM)
        assert server.popen.wait(timeout=30) == 0
        for n, stream in enumerate(streams):
            received = receive_until(stream, b"never sent")
            assert b'{"type":"close","code":1001}' in received
            assert received.endswith(b"\x88\x02\x03\xe9" if n % 2 else b"0\r\n\r\n")
        assert "ERROR" not in server.log


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mounted = subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "none", disk], check=False)
    if mounted.returncode:
        pytest.skip("mounting a small disk needs root")
    yield disk
    subprocess.run(["umount", disk], check=True)


def test_a_full_disk_refuses_writes_and_recovers(tmp_path, small_disk):
    filler = small_disk / "filler"
    with server_process(tmp_path, data=small_disk / "data") as server:
        key = server.create_room()["room"]
        with room_client(server, key) as client:
            acknowledged = {client.post("/events", json=EDIT).json()["id"]}
            free = os.statvfs(small_disk)
            filler.write_bytes(bytes(free.f_bavail * free.f_frsize - 200_000))
            while (response := client.post("/events", json=EDIT)).status_code == 201:
                acknowledged.add(response.json()["id"])
            assert refusal_of(response) == (503, "unavailable")
            assert "disk is full" in response.json()["error"]

            for _ in range(2):
                health = client.get("/healthz")
                assert (health.status_code, health.json()["ok"]) == (503, False)
                assert "disk is full" in health.json()["error"]
            assert client.get("/check?developer=bob&file_path=a.py").json()["conflict"]

            filler.unlink()
            assert client.get("/healthz").json() == {"ok": True}
            acknowledged.add(client.post("/events", json=EDIT).json()["id"])
    with server_process(tmp_path, data=server.data) as server, room_client(server, key) as client:
        assert stored_ids(client) == acknowledged


async def test_a_failed_writer_ends_the_server(tmp_path, clock, monkeypatch):
    def corrupt(*_):
        raise apsw.CorruptError("malformed")

    async def serve_and_write():
        async with serving(tmp_path, clock) as api:
            monkeypatch.setattr(Writer, "_commit", corrupt)
            await api.create_room()

    with pytest.raises(ExceptionGroup) as ended:
        await serve_and_write()
    assert ended.group_contains(apsw.CorruptError)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
def test_root_does_not_serve_another_users_data(tmp_path):
    (database := tmp_path / "signalbox.db").touch()
    os.chown(database, 1234, 1234)
    ended = run_signalbox(tmp_path, "serve", "--data", tmp_path, "--bind", "127.0.0.1:0")
    assert (ended.returncode, "Run the server as that user" in ended.stderr) == (1, True)
    assert list(tmp_path.iterdir()) == [database]


def test_a_start_that_fails_on_a_full_disk_names_the_disk(tmp_path, small_disk):
    (data := small_disk / "data").mkdir()
    with suppress(OSError):
        (small_disk / "filler").write_bytes(bytes(shutil.disk_usage(small_disk).total))
    ended = run_signalbox(tmp_path, "serve", "--data", data, "--bind", "127.0.0.1:0")
    assert (ended.returncode, "Its disk is full" in ended.stderr) == (1, True)


def test_a_comment_that_systemd_leaves_in_a_url_is_named(tmp_path):
    ended = run_signalbox(tmp_path, "room", "list", SIGNALBOX_URL="http://127.0.0.1:1  # checked")
    assert "no comment after it" in ended.stderr
