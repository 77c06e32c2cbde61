"""Ties a checkout to a room, and remembers that for the repository's other clones and worktrees."""

import json
import os
import secrets
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from edge.client.checkout import Checkout
from edge.client.home import Home, server_address
from edge.client.setting_files import CONFIG_FILE, BadSetting, read_config_file
from edge.client.settings import Layer
from edge.client.trust import trust_server
from edge.common.files import replace_file

_JOINED = "rooms.json"
_MARK = "signalbox-id"


def join_room(
    checkout: Checkout,
    environ: Mapping[str, str],
    url: str,
    key: str | None,
    room_ref: str | None,
    label: str | None,
) -> Path:
    """Returns the config file, whose other settings are kept. Raises `BadSetting` or OSError."""
    home = Home(replace(checkout, inherited=environ).own_environ)
    room = {"url": server_address(url), "room": key, "room_ref": room_ref, "label": label}
    given = {name: value for name, value in room.items() if value}
    path = _config_path(checkout)
    before = read_config_file(path)
    config = {name: value for name, value in before.items() if name in given or name not in room}
    if (config := config | given) != before:
        path.parent.mkdir(parents=True, exist_ok=True)
        mode = path.stat().st_mode & 0o777 if path.exists() else 0o600
        replace_file(path, json.dumps(config, indent=2).encode() + b"\n", mode)
    trust_server(home, url)
    if not (mark := checkout.common_dir / _MARK).exists():
        replace_file(mark, secrets.token_hex(8).encode(), 0o644)
    own = _names_of(checkout)[:2]  # not `upstream`, which may be another team's
    _save(home, home.read_table(_JOINED, "rooms") | dict.fromkeys(own, given))
    return path


def leave_room(checkout: Checkout, environ: Mapping[str, str]) -> bool:
    """Whether there was anything to undo. The server stays trusted, for other repositories."""
    home = Home(replace(checkout, inherited=environ).own_environ)
    joined = home.read_table(_JOINED, "rooms")
    names = _names_of(checkout)
    kept = {name: room for name, room in joined.items() if name not in names}
    if kept != joined:
        _save(home, kept)
    path = _config_path(checkout)
    had_config = os.path.lexists(path)
    path.unlink(missing_ok=True)
    (checkout.common_dir / _MARK).unlink(missing_ok=True)
    with suppress(OSError):  # only if they are empty
        path.parent.rmdir()
        path.parent.parent.rmdir()
    return had_config or kept != joined


def joined_room(checkout: Checkout, home: Home) -> Layer | None:
    """The room that this or another checkout of the repository joined."""
    joined = home.read_table(_JOINED, "rooms")
    for name in _names_of(checkout) if joined else ():
        if room := joined.get(name):
            return Layer(str(home.path / _JOINED), room)
    return None


def _names_of(checkout: Checkout) -> list[str]:
    remotes = (f"{r.host}/{r.path}" if r.host else _marked(r.path) for r in checkout.remotes())
    return [_marked(str(checkout.common_dir)), *remotes]


def _marked(git_folder: str) -> str:
    """With the mark that joining left, since another project may later be cloned to that place."""
    with suppress(OSError, ValueError):
        return f"{git_folder}#{Path(git_folder, _MARK).read_text()}"
    return git_folder


def _save(home: Home, rooms: Mapping[str, object]) -> None:
    home.write(_JOINED, {"version": 1, "rooms": rooms})


def _config_path(checkout: Checkout) -> Path:
    """A link that came with the clone must not steer a write to a file elsewhere."""
    path = checkout.root / CONFIG_FILE
    if checkout.relative(path, checkout.root) is None:
        raise BadSetting(f"{path} leads out of this repository. Remove the link, and try again")
    return path
