"""What the server and systemd tell each other. Outside systemd, all of it does nothing."""

import logging
import os
import socket
from collections.abc import Mapping

import trio

from storage.writer import Writer

log = logging.getLogger("signalbox")

_FIRST_PASSED_DESCRIPTOR = 3
# So that a slow write, or a message that was lost, does not end a server that works.
_FEEDS_A_PERIOD = 4


class ServiceManager:
    def __init__(self, environ: Mapping[str, str]) -> None:
        # These are inherited, so each comes with the pid of the process that it is meant for.
        own_pid = str(os.getpid())
        passed = _number(environ, "LISTEN_FDS") if environ.get("LISTEN_PID") == own_pid else 0
        self.sockets = range(_FIRST_PASSED_DESCRIPTOR, _FIRST_PASSED_DESCRIPTOR + passed)
        is_watched = environ.get("WATCHDOG_PID", own_pid) == own_pid
        self._watchdog_seconds = _number(environ, "WATCHDOG_USEC") / 10**6 if is_watched else 0
        address = environ.get("NOTIFY_SOCKET", "")
        self._address = f"\0{address[1:]}" if address.startswith("@") else address

    def notify(self, **state: object) -> None:
        if not self._address:
            return
        message = "\n".join(f"{name}={value}" for name, value in state.items())
        try:
            with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
                sender.settimeout(1)
                sender.sendto(message.encode(errors="replace"), self._address)
        except OSError as error:
            log.warning("systemd could not be told %s: %s", next(iter(state)), error)

    async def feed_watchdog(self, writer: Writer) -> None:
        """A writer that refuses writes to a full disk still works, and a restart would not help."""
        while self._watchdog_seconds:
            await writer.take_a_turn()
            self.notify(WATCHDOG=1)
            await trio.sleep(self._watchdog_seconds / _FEEDS_A_PERIOD)


def _number(environ: Mapping[str, str], name: str) -> int:
    text = environ.get(name, "")
    return int(text) if text.isdecimal() else 0
