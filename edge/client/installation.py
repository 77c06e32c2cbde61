"""Names this installation's files in a way that outlives an upgrade.

pip upgrades in place. The single file unpacks each build into a folder of its own, and keeps a
link to the one that ran last.
"""

import os
import shlex
import sys
from pathlib import Path


def lasting(path: str | Path) -> str:
    """The name under which to register one of this installation's files."""
    build = Path(sys.prefix)
    if not (_is_single_file() and Path(path).is_relative_to(build)):
        return str(path)
    return str(build.with_name("current") / Path(path).relative_to(build))


def python() -> str:
    """An environment's `python` and `python3` are one installation, and must give one name."""
    python3 = Path(sys.executable).with_name("python3")
    is_same = python3.exists() and python3.samefile(sys.executable)
    return lasting(python3 if is_same else sys.executable)


def mending_line() -> str:
    """Shell that unpacks the single file again if its cache has been emptied. Otherwise ''."""
    if not (_is_single_file() and os.access(sys.argv[0], os.X_OK)):
        return ""
    cache, file = shlex.quote(str(Path(sys.prefix).parent)), shlex.quote(sys.argv[0])
    unpack = f"SIGNALBOX_CACHE={cache} {file} --version </dev/null >/dev/null"
    return f"[ -x {shlex.quote(python())} ] || {unpack}\n"


def _is_single_file() -> bool:
    return Path(sys.prefix, "start.py").is_file()
