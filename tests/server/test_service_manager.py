"""The server's side of systemd's protocols, with systemd's own launcher where it has one."""

import json
import os
import pty
import signal
import socket
import subprocess
import threading
from contextlib import contextmanager, suppress

import apsw
import httpx
import pytest
import trio

from edge.server.listeners import ListenError, adopt, local_address
from edge.server.service_manager import ServiceManager
from edge.server.wires import Wire
from storage.writer import Writer
from tests.support.process import SIGNALBOX, clean_environment, server_process
from tests.support.server import bearer
from tests.support.time import eventually


@contextmanager
def notify_socket():
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as receiver:
        receiver.bind("")  # the kernel gives it an abstract name
        receiver.settimeout(30)
        yield receiver, "@" + receiver.getsockname()[1:].decode()


def until(receiver, start):
    while not (message := receiver.recv(4096).decode()).startswith(start):
        pass
    return message


def feeds_so_far(receiver):
    receiver.setblocking(False)
    messages = []
    with suppress(BlockingIOError):
        while True:
            messages.append(receiver.recv(4096))
    return messages.count(b"WATCHDOG=1")


@contextmanager
def activated(home, listener, **variables):
    """systemd-socket-activate takes over `listener`, and starts the server at its first call."""
    launch = f"LISTEN_FDS=1 LISTEN_PID=$$ exec systemd-socket-activate $* 3<&{listener.fileno()}"
    passed = [f"--setenv={name}={value}" for name, value in variables.items()]
    with (home / "server.log").open("w") as log:
        server = subprocess.Popen(
            ["bash", "-c", launch, "-", *passed, SIGNALBOX, "serve", "--data", home / "data"],
            env=clean_environment(home),
            pass_fds=[listener.fileno()],
            stderr=log,
        )
    try:
        yield server
    finally:
        server.kill()
        server.wait()


def test_a_call_starts_the_server_and_another_waits_through_its_restart(tmp_path):
    (credentials := tmp_path / "credentials").mkdir()
    token = "a-token-that-systemd-hands-over"
    (credentials / "secrets.toml").write_text(f'[accounts]\nbootstrap_token = "{token}"\n')
    with notify_socket() as (systemd, address), socket.create_server(("127.0.0.1", 0)) as held:
        url = f"http://127.0.0.1:{held.getsockname()[1]}"
        variables = {
            "NOTIFY_SOCKET": address,
            "WATCHDOG_USEC": 200_000,
            "CREDENTIALS_DIRECTORY": credentials,
            "SIGNALBOX_SERVER__LOG_FORMAT": "json",
        }
        with activated(tmp_path, held, **variables) as server:
            assert not (tmp_path / "data").exists()
            assert httpx.get(f"{url}/rooms", headers=bearer(token), timeout=30).is_success
            assert not (tmp_path / "data/bootstrap-token").exists()
            assert systemd.recv(4096).decode() == f"READY=1\nSTATUS=Listening on {url}"
            assert [systemd.recv(4096) for _ in range(2)] == [b"WATCHDOG=1"] * 2
            server.send_signal(signal.SIGHUP)
            assert "other settings need a restart" in until(systemd, "STATUS=")
            server.terminate()
            until(systemd, "STOPPING=1")
            assert server.wait(5) == 0
        last = json.loads((tmp_path / "server.log").read_text().splitlines()[-1])
        assert (last["level"], last["message"]) == ("info", "stopping")

        with socket.create_connection(held.getsockname(), timeout=30) as waiting:
            waiting.sendall(b"GET /healthz HTTP/1.1\r\nHost: test\r\n\r\n")
            with activated(tmp_path, held):
                assert waiting.recv(4096).startswith(b"HTTP/1.1 200")


@pytest.fixture
async def watched(api, clock):
    """Gives a function that lets a watchdog's period pass, and counts the feeds in it."""
    writer = api.services.database.writer

    async def feeds_in_a_period():
        for _ in range(4):
            clock.advance(seconds=15)
            await trio.sleep(0.02)
        return feeds_so_far(systemd)

    with notify_socket() as (systemd, address):
        manager = ServiceManager({"NOTIFY_SOCKET": address, "WATCHDOG_USEC": "60000000"})
        async with trio.open_nursery() as nursery:
            nursery.start_soon(manager.feed_watchdog, writer)
            await eventually(lambda: feeds_so_far(systemd))
            yield feeds_in_a_period, lambda: feeds_so_far(systemd)
            nursery.cancel_scope.cancel()


async def test_the_watchdog_starves_while_the_writer_is_stuck(api, watched, clock):
    (feeds_in_a_period, feeds), stuck, freed = watched, threading.Event(), threading.Event()
    api.services.database.writer.write_later(lambda _: stuck.set() or freed.wait(30))
    await eventually(stuck.is_set)
    while_stuck = await feeds_in_a_period()
    still_answers = (await api.http.get("/v1/capabilities")).is_success
    freed.set()
    assert (while_stuck, still_answers) == (0, True)
    await eventually(feeds)


@pytest.mark.logs_errors
async def test_the_watchdog_is_fed_while_the_disk_is_full(watched, clock, monkeypatch):
    def full(*_):
        raise apsw.FullError("database or disk is full")

    monkeypatch.setattr(Writer, "_commit", full)
    clock.advance(seconds=15)
    await eventually(watched[1])


async def test_what_was_meant_for_a_parent_process_is_left_alone(api):
    with notify_socket() as (systemd, address):
        parents = dict.fromkeys(("LISTEN_PID", "WATCHDOG_PID"), str(os.getppid()))
        manager = ServiceManager(
            {"NOTIFY_SOCKET": address, "WATCHDOG_USEC": "1000", "LISTEN_FDS": "1", **parents}
        )
        await manager.feed_watchdog(api.services.database.writer)
        assert (list(manager.sockets), feeds_so_far(systemd)) == ([], 0)


@pytest.mark.skipif(not socket.has_dualstack_ipv6(), reason="this machine has no IPv6")
async def test_a_socket_of_both_families_shows_ipv4_clients_as_they_are():
    both = {"family": socket.AF_INET6, "dualstack_ipv6": True}
    async with adopt(socket.create_server(("::ffff:127.0.0.1", 0), **both).detach()) as listener:
        host, port = local_address(listener)
        async with await trio.open_tcp_stream(host, port), await listener.accept() as accepted:
            assert (host, Wire(accepted).remote[0]) == ("127.0.0.1", "127.0.0.1")


@pytest.mark.parametrize("kind", [(socket.AF_UNIX,), (socket.AF_INET, socket.SOCK_DGRAM), ()])
async def test_a_socket_of_the_wrong_kind_is_named(kind):
    with pytest.raises(ListenError, match="ListenStream=HOST:PORT"):
        adopt(socket.socket(*kind).detach())


def test_closing_its_terminal_ends_the_server(tmp_path):
    screen, terminal = pty.openpty()
    on_terminal = ("sh", "-c", f'exec "$0" "$@" 2>{os.ttyname(terminal)}', SIGNALBOX)
    with server_process(tmp_path, program=on_terminal) as server:
        os.close(terminal)
        os.close(screen)
        server.popen.send_signal(signal.SIGHUP)
        server.popen.wait(5)
        assert (server.data / "server.lock").read_text() == ""  # it was not merely killed
