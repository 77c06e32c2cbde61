"""The command line that starts a sandbox."""

import os
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from itertools import chain

from edge.client.runner.errors import Unsuited
from edge.client.runner.layout import CHECKOUT, USER, USER_ID, Mount, Owner

_NOBODY = 65534
# The signal that a parent has died is sent with that parent's rights, and the outer bubblewrap
# gives up those that reach another user. A shell between them keeps them.
_RELAY = "/bin/sh", "-c", '"$@"; exit', "sh"


class Bubblewrap:
    """`owner` is who checks are on the host. Root is never that: the kernel exempts it from the
    limit on processes, and even with no capabilities it owns the system's files.
    """

    def __init__(self) -> None:
        if sys.platform != "linux":
            raise Unsuited("checks run in bubblewrap, which needs Linux")
        self._bwrap = installed("bwrap", "bubblewrap")
        self._prlimit = installed("prlimit", "util-linux")
        self._as_owner: list[str] = []
        self.owner: Owner = os.geteuid(), os.getegid()
        if os.geteuid() == 0:
            self.owner = _NOBODY, _NOBODY
            ids = f"--reuid={_NOBODY}", f"--regid={_NOBODY}", "--clear-groups"
            self._as_owner = [installed("setpriv", "util-linux"), *ids, "--"]
        known = subprocess.run([self._bwrap, "--help"], capture_output=True, check=False).stdout
        self._no_nesting = ["--disable-userns"] * (b"--disable-userns" in known)  # since 0.8

    def command(
        self,
        argv: Sequence[str],
        environment: Mapping[str, str],
        mounts: Sequence[Mount],
        network: bool,
        status_fd: int,
        gate_fd: int,
    ) -> list[str]:
        """It reports to `status_fd`, and starts `argv` once `gate_fd` can be read."""
        outer, mounts = self._shedding_root(mounts) if self._as_owner else ([], mounts)
        return [
            *outer,
            *(self._bwrap, "--unshare-all", "--unshare-user", *self._no_nesting),
            *["--share-net"] * network,
            *("--die-with-parent", "--new-session", "--hostname", USER),
            *("--uid", str(USER_ID), "--gid", str(USER_ID)),
            *("--proc", "/proc", "--dev", "/dev", *chain(*mounts)),
            # Both are in memory, where files would escape the limit.
            *("--remount-ro", "/dev", "--remount-ro", "/"),
            *chain(*(("--setenv", name, value) for name, value in environment.items())),
            *("--json-status-fd", str(status_fd), "--block-fd", str(gate_fd)),
            *("--chdir", CHECKOUT, "--", *argv),
        ]

    def limiting(self, first_pid: int, max_pids: int) -> list[str]:
        """Set before the sandbox is made, this limit would count the user's other processes."""
        limits = f"--nproc={max_pids + 1}", "--core=0"  # the first process is bubblewrap's
        return [*self._as_owner, self._prlimit, f"--pid={first_pid}", *limits]

    def _shedding_root(self, mounts: Sequence[Mount]) -> tuple[list[str], list[Mount]]:
        """An outer bubblewrap puts each source where `nobody` can reach it, privately."""
        outer = [self._bwrap, "--die-with-parent", "--dev-bind", "/", "/", "--tmpfs", "/tmp"]
        inner = list(mounts)
        for index, mount in enumerate(mounts):
            if mount.option != "--symlink":
                outer += "--bind", mount.source, f"/tmp/{index}"
                inner[index] = mount._replace(source=f"/tmp/{index}")
        return [*outer, "--chdir", "/", "--", *_RELAY, *self._as_owner], inner


def installed(program: str, package: str) -> str:
    if not (path := shutil.which(program)):
        raise Unsuited(f"{program} was not found. Install the {package} package")
    return path
