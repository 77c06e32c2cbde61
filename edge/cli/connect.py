"""Finds the server that a command should call, and the token to call it with."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from edge.cli.options import config_option, data_option

if TYPE_CHECKING:
    from edge.client.http import Server

Command = Callable[..., None]


@contextmanager
def failures_as_errors() -> Iterator[None]:
    from edge.client.http import CallFailed

    try:
        yield
    except CallFailed as error:
        raise click.ClickException(str(error)) from None
    except BrokenPipeError:
        raise  # click ends quietly when the reader of its output has gone
    except OSError as error:
        raise click.ClickException(f"{error.filename}: {error.strerror}") from None


def calls_server(command: Command) -> Command:
    """Passes the command a `Server` first, and reports a failed call as the command's error."""

    @data_option
    @config_option
    @wraps(command)
    def run(data: str | None, config: Path | None, **arguments: Any) -> None:
        with failures_as_errors():
            command(find_server(data, config), **arguments)

    return run


def calls_room(command: Command) -> Command:
    """Like `calls_server`, with the `Server` naming the room that `--room` chose."""

    @click.option(
        "--room",
        envvar="AGENTMASH_ROOM",
        metavar="ROOM",
        help="A ref, repository, label or key. Needed when there is more than one room.",
    )
    @calls_server
    @wraps(command)
    def run(server: "Server", room: str | None, **arguments: Any) -> None:
        command(server._replace(room=_find_room(server, room)), **arguments)

    return run


def checked_url(url: str) -> str:
    from edge.client.home import server_address

    try:
        return server_address(url)
    except ValueError as error:
        raise click.ClickException(str(error)) from None


def find_server(data: str | None, config: Path | None, *, for_backup: bool = False) -> "Server":
    from edge.client.home import Home
    from edge.client.http import Server

    url = checked_url(named) if (named := os.getenv("SIGNALBOX_URL")) else ""
    token = os.getenv("SIGNALBOX_TOKEN", "").strip()
    # Naming the server's folder asks for its bootstrap token rather than the saved sign-in.
    saved = None if data or config else Home(os.environ).sign_in()
    if saved and url in ("", saved.url):
        return Server(saved.url, token or saved.token)
    token = token or os.getenv("SIGNALBOX_BOOTSTRAP_TOKEN", "").strip()
    if url and token:
        return Server(url, token)
    from edge.cli.this_host import server_on_this_host

    return server_on_this_host(data, config, url, token, for_backup)


def _find_room(server: "Server", named: str | None) -> str:
    from edge.common import tokens

    if named and named.startswith((tokens.ROOM_REF, tokens.ROOM_KEY)):
        return named
    rooms = server.call("GET", "/rooms")["rooms"]
    found = [room for room in rooms if named and room["repo"] == named.lower()] or [
        room for room in rooms if named in (None, room["label"])
    ]
    if len(found) != 1:
        which = "no room that you can open" if not found else "more than one room"
        raise click.ClickException(
            f"{which}{' has that name' if named else ' was found'}. "
            "Give --room a ref from `signalbox room list`"
        )
    return str(found[0]["room_ref"])
