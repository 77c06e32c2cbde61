"""Gives a checkout a room: by a key, or by finding or creating the repository's."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from edge.client import DEFAULT_URL
from edge.client.checkout import Checkout
from edge.client.desk import ours
from edge.client.home import Home, server_address
from edge.client.http import CallFailed, Server
from edge.client.room_config import join_room, leave_room
from edge.client.room_link import BadSetting, NoRoom, RoomLink, find_room
from edge.client.setting_files import CONFIG_FILE
from edge.client.spellings import ROOM_KEY, ROOM_REF
from edge.client.trust import trust_server
from edge.common import tokens
from edge.common.files import replace_file

_INVITATION = re.compile(rf"(?:(\S+)/r/)?({ROOM_KEY.pattern}|{ROOM_REF.pattern})/?(?:[?#]\S*)?")
_EXCLUSION = f"/{CONFIG_FILE}".encode()
_CALL_SECONDS = 30


class Joined(NamedTuple):
    outcome: Literal["joined", "found", "created"]
    url: str
    room_ref: str
    label: str
    repo: str | None
    new_key: str | None = None  # the server shows it only once
    warnings: tuple[str, ...] = ()


def join(checkout: Checkout, environ: Mapping[str, str], typed: str, url: str | None) -> Joined:
    """`typed` is a key, a ref, or a room's page. Nothing is written until the server accepts it."""
    if not (found := _INVITATION.fullmatch(typed.strip().strip("\ufeff\"'<>`"))):
        raise NoRoom(
            "expected a room's key, which starts with mash_, or its address, "
            "such as https://signalbox.example.com/r/rm_5f1c9a7e22b04d63"
        )
    try:
        named = found[1] and server_address(found[1])
    except ValueError as error:
        raise NoRoom(str(error)) from None
    sign_in = Home(environ).sign_in()
    url = named or url or (sign_in.url if sign_in else DEFAULT_URL)
    headers = {"x-agentmash-user": sign_in.token} if sign_in and sign_in.url == url else {}
    key = found[2] if found[2].startswith(tokens.ROOM_KEY) else None
    if not (key or headers):
        raise NoRoom(f"a room's ref needs a sign-in. Run `signalbox login --server {url}` first")
    room = Server(url, room=found[2]).call("GET", "/room", headers)
    return _save(checkout, environ, _joined("joined", url, room), key)


def find_or_create(
    checkout: Checkout,
    environ: Mapping[str, str],
    url: str | None,
    repo: str | None,
    label: str | None,
) -> Joined:
    home = Home(environ)
    if url:
        ours(Server(url).call("GET", "/healthz"), "ok", url)
        trust_server(home, url)
    link = _present_room(checkout, environ)
    if link and not repo and url in (None, link.url):
        return _joined("found", link.url, _described(link))

    sign_in = home.sign_in()
    if sign_in and url in (None, sign_in.url):
        server, repo = Server(sign_in.url, sign_in.token), repo or checkout.repo_name()
    elif url and not repo:
        server = Server(url)  # it may let anyone create a room
    else:
        raise NoRoom(
            "give a room key, as in `signalbox init KEY --server URL`, "
            "or sign in first with `signalbox login --server URL`"
        )
    if repo and (room := _room_of(server, repo)):
        joined = _joined("found", server.url, room)
    else:
        room = _create(server, repo, label or repo or checkout.root.name)
        joined = _joined("created", server.url, room)._replace(new_key=room["room"])
    if (link := _present_room(checkout, environ)) and link.room_ref == joined.room_ref:
        return joined  # the sign-in finds it, so no file is needed
    return _save(checkout, environ, joined, None if repo else joined.new_key)


def leave(checkout: Checkout, environ: Mapping[str, str]) -> bool:
    """Whether there was anything to undo."""
    had_joined = leave_room(checkout, environ)
    # Worktrees share their exclusions, and another's key must stay out of `git add -A`.
    trees = checkout.worktrees()
    if trees is not None and not any((tree.root / CONFIG_FILE).exists() for tree in trees):
        _set_excluded(checkout, False)
    return had_joined


def _present_room(checkout: Checkout, environ: Mapping[str, str]) -> RoomLink | None:
    # A room that is switched off is still there.
    switched_on = {**environ, "AGENTMASH_DISABLE": "0"}
    try:
        return find_room(checkout, switched_on, use_global=True, fresh=True)
    except BadSetting:
        raise
    except NoRoom:
        return None


def _described(link: RoomLink) -> Any:
    try:
        return link.call("GET", "/room", timeout=_CALL_SECONDS, ignore_backoff=True)
    except CallFailed as error:
        # A second room would split the team, so that takes a step of its own.
        raise NoRoom(
            f"{link.source} already names a room, and it did not open: {error}. Run `signalbox "
            "doctor`, or `signalbox uninstall --here` to start afresh"
        ) from None


def _room_of(server: Server, repo: str) -> Any:
    try:
        ref = server.call("GET", "/api/lookup", repo=repo)["room_ref"]
    except CallFailed as error:
        if error.code == "not_connected":
            return None
        raise
    return server._replace(room=ref).call("GET", "/room")


def _create(server: Server, repo: str | None, label: str) -> Any:
    try:
        return server.call("POST", "/rooms", label=label, repo=repo)
    except CallFailed as error:
        if error.code not in ("forbidden", "unauthorized"):
            raise
    if not server.token:
        raise NoRoom(
            f"creating a room on {server.url} needs a sign-in. Run `signalbox login --server "
            f"{server.url}`, or `signalbox init KEY` with a room key"
        )
    raise NoRoom(
        f"{repo or 'this checkout'} has no room that you can open, and you may not create one. "
        "Ask an admin for a room key, or to run `signalbox room create --repo` and "
        "`signalbox role grant`"
    )


def _joined(outcome: Literal["joined", "found", "created"], url: str, room: Any) -> Joined:
    return Joined(
        outcome, url, ours(room, "room_ref", url)["room_ref"], room["label"], room["repo"]
    )


def _save(
    checkout: Checkout, environ: Mapping[str, str], joined: Joined, key: str | None
) -> Joined:
    warnings = []
    if key:
        _set_excluded(checkout, True)  # or the next `git add -A` would publish the key
        if checkout.git("ls-files", "--", CONFIG_FILE):
            warnings.append(f"Git tracks {CONFIG_FILE}, so committing it shares the room's key.")
    join_room(checkout, environ, joined.url, key, joined.room_ref, joined.label)
    try:
        link = find_room(checkout, environ, use_global=True)
        if (link.url, link.room_ref) != (joined.url, joined.room_ref):
            warnings.append(f"Hooks still use another room or server: see {link.source}.")
    except NoRoom as error:
        warnings.append(f"Hooks cannot use it yet: {error}.")
    return joined._replace(warnings=tuple(warnings))


def _set_excluded(checkout: Checkout, excluded: bool) -> None:
    path = checkout.common_dir / "info" / "exclude"
    lines = []
    with suppress(FileNotFoundError):
        lines = path.read_bytes().splitlines()
    if (_EXCLUSION in lines) != excluded:
        lines = [line for line in lines if line != _EXCLUSION] + [_EXCLUSION] * excluded
        path.parent.mkdir(exist_ok=True)
        replace_file(path, b"".join(line + b"\n" for line in lines), 0o644)
