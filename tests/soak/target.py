"""The server under test: starting, killing, measuring and calling it."""

import os
import random
import socket
import ssl
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import trio

from tests.soak.ledger import Faults, Sample
from tests.support.process import SIGNALBOX, server_process

# All of a room's readers share its key. The server's budget of 1000 stays as it is.
_SETTINGS = {"SIGNALBOX_LIMITS__STREAMS_PER_CREDENTIAL": "1000"}
_NO_TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


class Unanswered(Exception):
    """The call may or may not have taken effect."""


class Target:
    def __init__(self, home, program=(SIGNALBOX,)):
        self.home, self._program, self.port = home, program, _free_port()
        self.faults, self.counts = Faults(), Counter()
        self.open_streams = self.most_streams = 0
        self.life = 0  # how many times it has been killed
        self._running, self._up = ExitStack(), trio.Event()

    async def start(self):
        bind = ("--bind", f"127.0.0.1:{self.port}")
        starting = server_process(self.home, *bind, program=self._program, **_SETTINGS)
        self.process = await trio.to_thread.run_sync(self._running.enter_context, starting)
        self._up.set()

    def kill(self):
        """With SIGKILL."""
        self.life, self._up = self.life + 1, trio.Event()
        self._running.close()

    async def is_up(self):
        """Waits, and gives the life to pass to `broke`."""
        while not self._up.is_set():
            await self._up.wait()
        return self.life

    def broke(self, life, what):
        if life == self.life:
            self.faults.note("a connection broke with no kill", what)

    def refused(self, status, what):
        kind = "an answer was a 5xx" if status >= 500 else "a good request was refused"
        self.faults.note(kind, f"{status} {what}")

    def client(self, headers=None):
        # Less than the server's 75 s, so that no call meets a connection as it is closed.
        options = {"limits": httpx.Limits(keepalive_expiry=60), "timeout": 60, "trust_env": False}
        url = f"http://127.0.0.1:{self.port}"
        return httpx.AsyncClient(base_url=url, headers=headers, verify=_NO_TLS, **options)

    async def call(self, http, method, path, /, headers=None, **fields):
        life = await self.is_up()
        place = {"json" if method == "POST" else "params": fields}
        try:
            response = await http.request(method, path, headers=headers, **place)
        except httpx.TransportError as error:
            self.broke(life, f"{method} {path}: {error!r}")
            raise Unanswered from None
        self.counts["answers"] += 1
        if not response.is_success:
            self.refused(response.status_code, f"{method} {path}: {response.text}")
            raise Unanswered
        return response.json()

    def sample(self):
        folder = Path(f"/proc/{self.process.popen.pid}")
        pages = int((folder / "statm").read_text().split()[1])
        return Sample(
            descriptors=len(list((folder / "fd").iterdir())) - self.open_streams,
            memory=pages * os.sysconf("SC_PAGESIZE"),
            wal=(self.process.data / "signalbox.db-wal").stat().st_size,
        )


def _free_port():
    """Below the range that clients are given, or one could take it while the server is down."""
    while True:
        port = random.randrange(20_000, 30_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
