"""The data folder: private to its user, and held by one server at a time."""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from edge.common.files import replace_file


class FolderError(Exception):
    """The data folder or its database cannot be used. The message says why."""


class RunningServer(NamedTuple):
    pid: int
    url: str
    certificate: str = ""  # in PEM, if it speaks TLS
    # Lasts as long as the process. Whoever can read it could copy the folder anyway.
    backup_token: str = ""


@dataclass(frozen=True)
class DataFolder:
    path: Path

    @property
    def database(self) -> Path:
        return self.path / "signalbox.db"

    @property
    def wal(self) -> Path:
        return self.path / "signalbox.db-wal"

    @property
    def repos(self) -> Path:
        return self.path / "repos"

    @property
    def bootstrap_token(self) -> Path:
        return self.path / "bootstrap-token"

    @property
    def _lock(self) -> Path:
        return self.path / "server.lock"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Makes the folder if needed and holds it. The kernel frees the lock on a crash."""
        try:
            self._make_private()
            descriptor = os.open(self._lock, os.O_RDWR | os.O_CREAT, 0o600)
        except OSError as error:
            raise FolderError(f"cannot use {self.path} for data: {error.strerror}") from None
        try:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                first = self.running_server()
                named = f" (pid {first.pid}, {first.url or 'starting'})" if first else ""
                raise FolderError(f"another server{named} is using {self.path}") from None
            self.announce("")
            yield
            os.truncate(descriptor, 0)
        finally:
            os.close(descriptor)

    def announce(self, url: str, certificate: str = "", backup_token: str = "") -> None:
        """Notes where the lock's holder listens, for commands and for a second server."""
        with suppress(OSError):  # a full disk must not keep the server from starting
            self._lock.write_text(
                json.dumps(RunningServer(os.getpid(), url, certificate, backup_token)._asdict())
            )

    def running_server(self) -> RunningServer | None:
        try:
            server = RunningServer(**json.loads(self._lock.read_text()))
            os.kill(server.pid, 0)
        except (OSError, ValueError):
            return None
        return server

    def read_bootstrap_token(self) -> str | None:
        try:
            return self.bootstrap_token.read_text(encoding="utf-8-sig").strip() or None
        except FileNotFoundError:
            return None

    def write_bootstrap_token(self, token: str) -> None:
        replace_file(self.bootstrap_token, f"{token}\n".encode())

    def _make_private(self) -> None:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self.path.stat().st_mode & 0o077:
            return
        # Closing off /var/lib or /tmp because of a short --data would break the machine.
        shared = any(entry.is_dir() and entry.name != "lost+found" for entry in self.path.iterdir())
        if shared and not self.database.exists():
            raise FolderError(
                f"{self.path} holds other folders and is open to other users; "
                f"give Signalbox a folder of its own, such as {self.path / 'signalbox'}"
            )
        self.path.chmod(0o700)
