"""Installs the post-commit hook beside whatever hooks a repository has, and takes it out again.

The hook file gets only a few lines that name nothing of this machine, since it may be committed,
or shared by many repositories. They start a launcher in the Git folder, if this clone has one.
"""

import os
import re
import shlex
from contextlib import suppress
from pathlib import Path

from edge.client import installation
from edge.client.checkout import Checkout
from edge.client.home import Home
from edge.common.files import replace_file

_LAUNCHER = "signalbox-post-commit"
_USERS_FILE = "git-hooks.json"
_BLOCK = f"""\
# signalbox: begin (added by `signalbox git-hook install`)
signalbox_launcher="$(git rev-parse --git-common-dir)/{_LAUNCHER}"
if [ -f "$signalbox_launcher" ]; then sh "$signalbox_launcher" || true; fi
# signalbox: end
""".encode()
_ANY_BLOCK = re.compile(rb"(?ms)^# signalbox: begin.*?^# signalbox: end\r?\n?")
_SHELL = re.compile(rb"#![ \t]*\S*/(?:env[ \t]+)?(?:ba|da|k|z|a)?sh(?:[ \t][^\r\n]*)?\n")
_NEW_HOOK = b"#!/bin/sh\n# This file was made by signalbox.\n"
# A hook that cannot take our lines moves here. It keeps its name, which hook managers go by.
_KEPT = "post-commit.kept/post-commit"
_RUN_KEPT = f"""\
kept="$(dirname "$0")/{_KEPT}"
if [ -x "$kept" ]; then exec "$kept" "$@"; fi
""".encode()
# HEAD and its branch are read at once, since the next command may move them.
_LAUNCHER_TEXT = """\
# Written by `signalbox git-hook install`. Reports the new commit in the background.
python={python}
[ -x "$python" ] || exit 0
commit=$(git rev-parse HEAD) || exit 0
branch=$(git symbolic-ref -q HEAD ||
    cat "$(git rev-parse --git-path rebase-merge/head-name)" 2>/dev/null)
nohup nice "$python" -I -m edge.client.git_hook_report "$commit" "$branch" \\
    </dev/null >/dev/null 2>&1 &
"""


class CannotInstall(Exception):
    """The message names the cause."""


def hook_path(checkout: Checkout) -> Path:
    if not (hooks := checkout.git_line("rev-parse", "--git-path", "hooks")):
        raise CannotInstall(f"Git cannot be run in {checkout.root}. `git status` should say why")
    folder = checkout.root / hooks
    # Husky writes `.husky/_` anew at each install, and runs the scripts one folder up.
    if folder.name == "_" and (folder / "h").is_file():
        folder = folder.parent
    return folder / "post-commit"


def is_installed(checkout: Checkout) -> bool:
    with suppress(CannotInstall, OSError):
        return (checkout.common_dir / _LAUNCHER).is_file() and _has_block(hook_path(checkout))
    return False


def install(checkout: Checkout) -> bool:
    """False if it was installed already. Raises `CannotInstall` or OSError."""
    hook, was_installed = hook_path(checkout), is_installed(checkout)
    if hook.parent.exists() and not hook.parent.is_dir():
        raise CannotInstall(f"core.hooksPath is {hook.parent}, which is no folder, so no hook runs")
    hook.parent.mkdir(parents=True, exist_ok=True)
    if not _has_block(hook):
        _add_block(hook)
    launcher = _LAUNCHER_TEXT.format(python=shlex.quote(installation.python()))
    replace_file(checkout.common_dir / _LAUNCHER, os.fsencode(launcher), 0o644)
    _note_user(checkout, hook, uses=True)
    return not was_installed


def uninstall(checkout: Checkout) -> bool:
    """False if there was nothing to remove. Our lines stay while another repository uses them."""
    hook, launcher = hook_path(checkout), checkout.common_dir / _LAUNCHER
    had_launcher = launcher.exists()
    launcher.unlink(missing_ok=True)
    is_shared = _note_user(checkout, hook, uses=False)
    # Lines that came with the clone are the team's.
    if had_launcher and not is_shared and _has_block(hook):
        _remove_block(hook)
    return had_launcher


def _has_block(hook: Path) -> bool:
    return hook.is_file() and bool(_ANY_BLOCK.search(hook.read_bytes()))


def _add_block(hook: Path) -> None:
    """Our lines go first, since a script may `exit` or `exec` anywhere."""
    if not os.path.lexists(hook):
        replace_file(hook, _NEW_HOOK + _BLOCK, 0o755)
    elif (start := _start_of_script(hook)) is not None:
        script = hook.read_bytes()
        replace_file(hook, script[:start] + _BLOCK + script[start:], hook.stat().st_mode & 0o777)
    else:
        kept = hook.parent / _KEPT
        if os.path.lexists(kept):
            raise CannotInstall(f"{kept} holds an earlier hook. Move or remove it, and try again")
        kept.parent.mkdir(exist_ok=True)
        _move(hook, kept)
        replace_file(hook, _NEW_HOOK + _BLOCK + _RUN_KEPT, 0o755)


def _start_of_script(hook: Path) -> int | None:
    """Where shell lines can go, if the file is a shell script of its own that gets run."""
    is_run = os.access(hook, os.X_OK) or (hook.parent / "_/h").is_file()
    if hook.is_symlink() or not is_run:
        return None
    script = hook.read_bytes()
    if shebang := _SHELL.match(script):
        return shebang.end()
    return None if script.startswith(b"#!") or b"\0" in script else 0


def _remove_block(hook: Path) -> None:
    rest = _ANY_BLOCK.sub(b"", hook.read_bytes())
    if rest not in (_NEW_HOOK, _NEW_HOOK + _RUN_KEPT):
        replace_file(hook, rest, hook.stat().st_mode & 0o777)
        return
    hook.unlink()
    if os.path.lexists(kept := hook.parent / _KEPT):
        _move(kept, hook)
        with suppress(OSError):
            kept.parent.rmdir()


def _move(source: Path, destination: Path) -> None:
    if source.is_symlink() and not (target := source.readlink()).is_absolute():
        destination.symlink_to(os.path.relpath(source.parent / target, destination.parent))
        source.unlink()
    else:
        source.rename(destination)


def _note_user(checkout: Checkout, hook: Path, *, uses: bool) -> bool:
    """Keeps which repositories share a hook file. Returns whether any other still does."""
    if hook.is_relative_to(checkout.common_dir) or checkout.relative(hook, checkout.root):
        return False
    home, own = Home(checkout.environ), str(checkout.common_dir)
    users = {
        folder: user
        for folder, user in home.read_table(_USERS_FILE, "repositories").items()
        if folder != own and Path(folder, _LAUNCHER).exists()
    }
    entry = {"hook": os.path.realpath(hook)}
    home.write(_USERS_FILE, {"version": 1, "repositories": users | ({own: entry} if uses else {})})
    return entry in users.values()
