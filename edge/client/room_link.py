"""Finds a checkout's room, and calls it with the right credentials."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from edge.client import identity
from edge.client.checkout import Checkout
from edge.client.home import Home
from edge.client.http import CallFailed
from edge.client.line import BackingOff, Line, Unreachable
from edge.client.lookups import Lookup
from edge.client.room_choice import HOW_TO_JOIN, Choice, address_in, configured_room, looked_up_room
from edge.client.room_config import joined_room
from edge.client.setting_files import BadSetting, NoRoom
from edge.client.settings import (
    Layer,
    Options,
    environment_layer,
    file_layers,
    first_with,
    options_in,
    switch_in,
)
from edge.common.cleaning import clean_line

__all__ = [
    "BackingOff",
    "BadSetting",
    "CallFailed",
    "NoRoom",
    "Options",
    "RoomLink",
    "Unreachable",
    "enabled_layers",
    "find_room",
]

_NO_LONGER_THE_ROOM = ("room_deleted", "not_found", "forbidden")
_NAME_LENGTH = 200


@dataclass(frozen=True)
class RoomLink:
    url: str
    headers: Mapping[str, str] = field(repr=False)
    room_ref: str | None  # unknown where only a key was given
    label: str | None
    developer: str
    checkout: Checkout  # whose Git runs in the person's own environment
    checkout_id: str
    options: Options
    source: str
    home: Home = field(repr=False)
    line: Line = field(repr=False)
    lookup: Lookup | None = field(default=None, repr=False)

    def call(
        self,
        method: str,
        path: str,
        /,
        *,
        timeout: float,
        ignore_backoff: bool = False,
        **fields: Any,
    ) -> Any:
        """Fields go in the body of a POST, and otherwise in the query. None leaves one out.

        Ends within `timeout` seconds. Raises `CallFailed`, or its kinds `Unreachable` and
        `BackingOff`.
        """
        try:
            return self.line.call(method, path, self.headers, fields, timeout, ignore_backoff)
        except CallFailed as error:
            if self.lookup and error.code in _NO_LONGER_THE_ROOM:
                self.lookup.forget()
            raise


def find_room(
    checkout: Checkout,
    environ: Mapping[str, str],
    *,
    use_global: bool,
    background: bool = False,
    fresh: bool = False,
) -> RoomLink:
    """`fresh` is for commands that a person runs: it passes over cached lookups and back-off."""
    checkout = replace(checkout, inherited=environ)
    environ = checkout.own_environ
    home = Home(environ)
    layers = enabled_layers(checkout, environ)
    options = options_in(layers)
    timeout = options.timeout_ms / 1000

    def line_to(url: str) -> Line:
        # A hook that has spent most of its time elsewhere must not blame the server.
        return Line(url, home, environ, patience=min(timeout / 2, 0.5))

    if not (room := configured_room(layers, home)):
        if not use_global:
            raise NoRoom(f"this checkout names no room. {HOW_TO_JOIN}")
        named = address_in(layers[0]) if "url" in layers[0].values else None
        joined = joined_room(checkout, home)
        if joined and named in (None, joined.values.get("url")):
            room = configured_room([joined], home)
    if not room:
        _refuse_another_server(layers[0], home)
        room = looked_up_room(checkout, home, line_to, timeout, background=background, fresh=fresh)

    line = line_to(room.url)
    if room.key and not room.room_ref and _has_developer_tokens(home, room.url):
        with suppress(CallFailed):  # the call that follows will fail too, and say why
            lookup = Lookup(home, line, "/rooms/self", {"x-agentmash-room": room.key})
            room = room._replace(room_ref=lookup.room_ref(timeout, background=background))
    headers, name = _credentials(room, home, environ)
    return RoomLink(
        url=room.url,
        headers=headers,
        room_ref=room.room_ref,
        label=room.label,
        developer=clean_line(name or identity.local_name(checkout, environ))[:_NAME_LENGTH],
        checkout=checkout,
        checkout_id=identity.checkout_id(checkout, home),
        options=options,
        source=room.source,
        home=home,
        line=line,
        lookup=room.lookup,
    )


def enabled_layers(checkout: Checkout, environ: Mapping[str, str]) -> list[Layer]:
    layers = [environment_layer(environ)]
    _refuse_if_disabled(layers)  # before any file can be found at fault
    layers += file_layers(checkout)
    _refuse_if_disabled(layers)
    return layers


def _refuse_if_disabled(layers: list[Layer]) -> None:
    if (layer := first_with(layers, "disable")) and switch_in(layer, "disable"):
        raise NoRoom(f"{layer.describe('disable')} turns Signalbox off. Remove it to turn it on")


def _refuse_another_server(environment: Layer, home: Home) -> None:
    sign_in = home.sign_in()
    if sign_in and "url" in environment.values and (url := address_in(environment)) != sign_in.url:
        raise NoRoom(
            f"AGENTMASH_URL names {url}, but you are signed in to {sign_in.url}. "
            f"Unset it, set AGENTMASH_ROOM too, or run `signalbox login --server {url}`"
        )


def _has_developer_tokens(home: Home, url: str) -> bool:
    return any(name.startswith(f"{url}|") for name in home.developer_tokens())


def _credentials(
    room: Choice, home: Home, environ: Mapping[str, str]
) -> tuple[dict[str, str], str | None]:
    """The headers, and the developer's name if they or the environment give one."""
    headers = {"x-agentmash-room": room.key or room.room_ref or ""}
    name = None
    if (sign_in := home.sign_in()) and sign_in.url == room.url:
        headers["x-agentmash-user"], name = sign_in.token, sign_in.login
    elif not room.key:
        raise BadSetting(
            f"{room.source} names a room by its ref, which needs a sign-in. "
            f"Run `signalbox login --server {room.url}`"
        )
    if room.key:
        saved = home.developer_tokens().get(f"{room.url}|{room.room_ref}", {})
        if token := environ.get("AGENTMASH_TOKEN", "").strip():
            headers["x-agentmash-token"] = token
        elif token := saved.get("token", ""):
            headers["x-agentmash-token"], name = token, saved.get("developer") or name
    if chosen := clean_line(environ.get("AGENTMASH_DEV", "")):
        headers["x-agentmash-developer-source"], name = "env", chosen
    return headers, name
