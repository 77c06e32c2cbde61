"""`signalbox init`, `join` and `uninstall`."""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from edge.cli.agents import connect_and_report, report
from edge.cli.connect import checked_url
from edge.cli.here import room_failures_as_errors
from edge.cli.options import json_option
from edge.client import DEFAULT_URL

if TYPE_CHECKING:
    from edge.client.checkout import Checkout
    from edge.client.joining import Joined

_server_option = click.option(
    "--server",
    "url",
    envvar=["SIGNALBOX_URL", "AGENTMASH_SERVER"],
    metavar="URL",
    help=f"[default: the one that you signed in to, or {DEFAULT_URL}]",
)
_no_connect_option = click.option(
    "--no-connect", is_flag=True, help="Leave the coding agents' settings alone."
)


@click.command()
@click.argument("key", metavar="[KEY]", required=False)
@click.option("--room", metavar="KEY", help="The same as KEY.")
@_server_option
@click.option("--repo", metavar="OWNER/NAME", help="[default: the name in the Git remote]")
@click.option("--label", help="For a new room. [default: the repository's name]")
@_no_connect_option
@json_option
def init(
    key: str | None,
    room: str | None,
    url: str | None,
    repo: str | None,
    label: str | None,
    no_connect: bool,
    as_json: bool,
) -> None:
    """Give this checkout a room, and connect your agents.

    With a KEY, this joins that room. When you are signed in, it finds or creates the repository's.
    """
    from edge.client.desk import checkout_at
    from edge.client.joining import find_or_create

    if (key := room if key is None else key) is not None:
        if repo or label:
            raise click.UsageError("A key names its room, so --repo and --label do not apply.")
        _finish(_join(key, url), no_connect, as_json)
        return
    with room_failures_as_errors():
        checkout = checkout_at(Path.cwd(), os.environ)
        joined = find_or_create(checkout, os.environ, url and checked_url(url), repo, label)
    _finish(joined, no_connect, as_json)


@click.command()
@click.argument("room", metavar="KEY|URL")
@_server_option
@_no_connect_option
@json_option
def join(room: str, url: str | None, no_connect: bool, as_json: bool) -> None:
    """Join a room by its key or its address, and connect your agents.

    With `-`, the key is read from standard input, which keeps it out of your shell's history.
    """
    _finish(_join(room, url), no_connect, as_json)


@click.command()
@click.option("--here", is_flag=True, help="Only this repository: agents stay connected.")
def uninstall(here: bool) -> None:
    """Disconnect your agents, and take this checkout out of its room."""
    from edge.client.agents import disconnect
    from edge.client.checkout import find_checkout
    from edge.client.desk import checkout_at

    outcomes = []
    with room_failures_as_errors():
        if not here:
            report(outcomes := disconnect(os.environ))
        if checkout := (checkout_at if here else find_checkout)(Path.cwd(), os.environ):
            _leave(checkout, agents_stay=here)
    if not here:
        _say_what_stays()
    if any(outcome.state == "failed" for outcome in outcomes):
        sys.exit(1)


def _say_what_stays() -> None:
    from edge.client.git_credential import servers_set_up
    from edge.client.home import Home

    if sign_in := Home(os.environ).sign_in():
        click.echo(f"You are still signed in to {sign_in.url}. `signalbox logout` ends that.")
    for url in servers_set_up(os.environ):
        undo = f"signalbox git-credential remove --server {url}"
        click.echo(f"Git still asks Signalbox for a password. `{undo}` ends that.")


def _leave(checkout: "Checkout", *, agents_stay: bool) -> None:
    from edge.client import git_hook, joining
    from edge.client.room_link import NoRoom, find_room

    if git_hook.is_installed(checkout):
        git_hook.uninstall(checkout)
        click.echo("Removed the Git hook.")
    left = joining.leave(checkout, os.environ)
    click.echo("This checkout has left its room." if left else "This checkout had joined no room.")
    if agents_stay:
        with suppress(NoRoom):
            source = find_room(checkout, os.environ, use_global=True).source
            click.echo(
                f"Hooks still find a room through {source}. To silence them here, put "
                "AGENTMASH_DISABLE=1 in .claude/agentmash/.env."
            )


def _join(typed: str, url: str | None) -> "Joined":
    from edge.client import joining
    from edge.client.desk import checkout_at

    if typed == "-":
        typed = sys.stdin.buffer.readline().decode(errors="replace")
    with room_failures_as_errors():
        checkout = checkout_at(Path.cwd(), os.environ)
        return joining.join(checkout, os.environ, typed, url and checked_url(url))


def _finish(joined: "Joined", no_connect: bool, as_json: bool) -> None:
    from edge.common.cleaning import clean_line

    if as_json:
        click.echo(json.dumps(joined._asdict(), indent=2))
    else:
        room = f"the room {joined.label} ({joined.room_ref}) on {joined.url}"
        click.echo(clean_line(f"{joined.outcome.capitalize()} {room}."))
        if joined.new_key:
            click.echo("Its key is shown only this once. Teammates and bots join with:")
            click.echo(clean_line(f"signalbox join {joined.new_key} --server {joined.url}"))
        for warning in joined.warnings:
            click.echo(clean_line(warning), err=True)
    if not no_connect:
        connect_and_report()
