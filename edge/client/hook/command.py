"""The line that an agent registers, and the launcher that it starts.

The line names only the launcher, in the user's home, so it outlives upgrades and moves.
"""

import os
import re
import shlex
import sys
import time
from collections.abc import Mapping
from pathlib import Path

from edge.client import installation
from edge.client.home import Home
from edge.client.hook.arguments import Arguments
from edge.client.hook.contract import Dialect, Verdict
from edge.client.hook.starting import is_running, python_command
from edge.common.files import replace_file

_LAUNCHER = "signalbox-hook"
_PLAIN_WORD = re.compile(r"[\w=-]+")
# A stopping process first sends the reports that it holds.
_STOP_SECONDS = 10


def registered_command(
    environ: Mapping[str, str],
    event: str,
    client: str,
    dialect: str | None = None,
    input_format: str | None = None,
    *,
    use_global: bool = True,
) -> str:
    """One line for a POSIX shell. Raises ValueError for a line that could never work."""
    home = Home(environ)
    arguments = Arguments(event, client, dialect or "", input_format or "", use_global)
    neutral = Verdict(arguments.checked_event())
    nothing = choose_dialect(arguments, home).answer(neutral).strip()
    words = ["sh", _launcher(home).as_posix(), event, *["--global"] * use_global]
    words += ["--client", client]
    words += ["--dialect", dialect] if dialect else []
    words += ["--input", input_format] if input_format else []
    fallback = f"printf '%s' {shlex.quote(nothing)}" if nothing else "true"
    return f"{shlex.join(words)} 2>/dev/null || {fallback}"


def choose_dialect(arguments: Arguments, home: Home) -> Dialect:
    """The one that was asked for; else the one named like the client; else Claude Code's."""
    from edge.client.dialects import load_dialect

    for name in [arguments.dialect] if arguments.dialect else [arguments.client, "claude"]:
        if name and (dialect := load_dialect(name, home)):
            return dialect
    raise ValueError(f"there is no dialect named {arguments.dialect}")


def install_shim(environ: Mapping[str, str]) -> Path:
    """Points the launcher at this installation."""
    home = Home(environ)
    launcher = _launcher(home)
    home.path.mkdir(mode=0o700, parents=True, exist_ok=True)
    launcher.parent.mkdir(mode=0o700, exist_ok=True)
    heading = f"# Written by `signalbox agents connect`.\n{installation.mending_line()}"
    replace_file(launcher, os.fsencode(heading) + _starting_line(home))
    return launcher


def is_shim_current(environ: Mapping[str, str]) -> bool:
    """Whether the launcher is there, and starts this installation."""
    home = Home(environ)
    try:
        return _launcher(home).read_bytes().endswith(_starting_line(home))
    except OSError:
        return False


def is_ours(command: str) -> bool:
    """False for a line to which the user has added commands of their own."""
    try:
        words = shlex.split(command)
    except ValueError:
        return False
    match words:
        case ["sh", launcher, *flags, "2>/dev/null", "||", "true"]:
            pass
        case ["sh", launcher, *flags, "2>/dev/null", "||", "printf", "%s", _]:
            pass
        case _:
            return False
    return launcher.endswith(f"/hooks/{_LAUNCHER}") and all(map(_PLAIN_WORD.fullmatch, flags))


def stop_warm_process(environ: Mapping[str, str]) -> None:
    """Returns once it has gone. A warm process ends when its socket is removed."""
    if sys.platform == "win32":
        return
    folder = Home(environ).path / "run"
    for socket in folder.glob("*.sock"):
        socket.unlink(missing_ok=True)
    deadline = time.monotonic() + _STOP_SECONDS
    while any(map(is_running, folder.glob("*.lock"))) and time.monotonic() < deadline:
        time.sleep(0.02)


def _launcher(home: Home) -> Path:
    return home.path.absolute() / "hooks" / _LAUNCHER


def _starting_line(home: Home) -> bytes:
    start = shlex.join([*python_command("shim"), str(home.path.absolute())])
    return os.fsencode(f'exec {start} "$@"\n')
