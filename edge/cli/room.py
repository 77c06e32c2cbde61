"""`signalbox room`."""

from typing import TYPE_CHECKING

import click

from edge.cli.connect import calls_room, calls_server
from edge.cli.options import json_option
from edge.cli.output import print_answer, print_fields, print_list, print_secret

if TYPE_CHECKING:
    from edge.client.http import Server


_SETTINGS = (
    "token_mode", "sign_in_required", "strict", "retention_days", "reconcile_mode",
    "stream_diffs", "branch_memory",
)  # fmt: skip
_yes_option = click.option("--yes", is_flag=True, help="Do not ask first.")


@click.group()
def room() -> None:
    """Create and administer rooms."""


@room.command()
@click.argument("name", metavar="LABEL", required=False)
@click.option("--label", help="The same as LABEL. [default: the repository's name]")
@click.option("--repo", metavar="OWNER/NAME", help="The repository that the room is for.")
@json_option
@calls_server
def create(
    server: "Server", name: str | None, label: str | None, repo: str | None, as_json: bool
) -> None:
    """Create a room, and print its key."""
    if not (label := name or label or repo):
        raise click.UsageError("Give the room a label, as in: signalbox room create shop")
    made = server.call("POST", "/rooms", label=label, repo=repo)
    print_secret(made, as_json, "room", f"Created {made['room_ref']}, with this key.")


@room.command("list")
@json_option
@calls_server
def list_rooms(server: "Server", as_json: bool) -> None:
    """List the rooms that you can open."""
    columns = {"REF": "room_ref", "LABEL": "label", "REPOSITORY": "repo", "CREATED": "created_at"}
    empty = "No rooms yet. An admin makes one with: signalbox room create LABEL"
    print_list(server.call("GET", "/rooms"), as_json, "rooms", columns, empty)


@room.command()
@click.option("--grace-minutes", type=int, help="How long old keys work. [default: 3 days]")
@json_option
@calls_room
def rotate(server: "Server", grace_minutes: int | None, as_json: bool) -> None:
    """Give the room a new key."""
    made = server.call("POST", "/rooms/rotate", grace_minutes=grace_minutes)
    about = f"Old keys work until {made['previous_expires_at']}. This is the new one."
    print_secret(made, as_json, "room", about)


@room.command()
@json_option
@calls_room
def revoke(server: "Server", as_json: bool) -> None:
    """End the grace period of old keys now."""
    answer = server.call("POST", "/rooms/revoke")
    count = answer["revoked"]
    print_answer(answer, as_json, f"Old keys ended: {count}." if count else "No old key works.")


@room.command()
@click.option("--token-mode", type=click.Choice(["off", "any", "github"]), help="What writes need.")
@click.option(
    "--sign-in-required/--key-only", default=None, help="Whether the key needs a sign-in."
)
@click.option("--strict/--no-strict", default=None, help="Whether hooks stop a colliding edit.")
@click.option("--retention-days", metavar="DAYS", help="1 to 365, or 'default'.")
@click.option("--reconcile-mode", type=click.Choice(["approve", "auto", "off"]), help="Stop notes.")
@click.option("--stream-diffs/--no-stream-diffs", default=None, help="Whether streams get diffs.")
@click.option("--branch-memory/--no-branch-memory", default=None, help="Remember unmerged work.")
@json_option
@calls_room
def settings(server: "Server", as_json: bool, **given: str | bool | None) -> None:
    """Show the room's settings, or change some."""
    changes: dict[str, object] = {name: new for name, new in given.items() if new is not None}
    if isinstance(days := given["retention_days"], str):
        changes["retention_days"] = None if days == "default" else click.INT(days)
    print_fields(server.send("POST", "/rooms/settings", changes), as_json, _SETTINGS)


@room.command()
@click.argument("repo", metavar="OWNER/NAME")
@click.option("--replace", is_flag=True, help="Disconnect the room that it has now.")
@json_option
@calls_room
def connect(server: "Server", repo: str, replace: bool, as_json: bool) -> None:
    """Make this the repository's room."""
    answer = server.call("POST", "/api/connect/room", repo=repo, replace=replace)
    verb = "was already" if answer["already"] else "is now"
    print_answer(answer, as_json, f"{answer['room_ref']} {verb} the room of {answer['repo']}.")


@room.command()
@json_option
@calls_room
def disconnect(server: "Server", as_json: bool) -> None:
    """Part the room from its repository."""
    answer = server.call("POST", "/rooms/disconnect")
    said = f"is no longer the room of {answer['repo']}" if answer["repo"] else "had no repository"
    shut = " It requires a sign-in, so nobody gets in now." * answer["sign_in_required"]
    print_answer(answer, as_json, f"{answer['room_ref']} {said}.{shut}")


@room.command()
@click.argument("scope", type=click.Choice(["prompts", "events"]))
@_yes_option
@json_option
@calls_room
def purge(server: "Server", scope: str, yes: bool, as_json: bool) -> None:
    """Erase the room's task hints, or all its events."""
    _confirm(server, yes, f"Erase all {scope} of")
    answer = server.call("POST", "/rooms/purge", scope=scope)
    print_answer(answer, as_json, f"Erased {scope}: {answer['affected']}.")


@room.command()
@_yes_option
@json_option
@calls_room
def delete(server: "Server", yes: bool, as_json: bool) -> None:
    """Delete the room and its events. Its audit log stays."""
    _confirm(server, yes, "Delete")
    answer = server.call("DELETE", "/rooms")
    said = f"Deleted the room. Events removed: {answer['events_removed']}. Its audit log stays:"
    print_answer(answer, as_json, f"{said} signalbox room audit --room {answer['room_ref']}")


@room.group()
def token() -> None:
    """Manage developer tokens, which fix a name beside the room key."""


@token.command("create")
@click.argument("developer")
@json_option
@calls_room
def create_token(server: "Server", developer: str, as_json: bool) -> None:
    """Issue a token for a developer's name."""
    made = server.call("POST", "/rooms/tokens", developer=developer)
    print_secret(made, as_json, "token", f"This is the token of {made['developer']}.")


@token.command("list")
@json_option
@calls_room
def list_tokens(server: "Server", as_json: bool) -> None:
    """List the room's developer tokens."""
    columns = {
        "DEVELOPER": "developer",
        "SOURCE": "source",
        "REVOKED": "revoked",
        "USED": "last_used",
    }
    empty = "No developer tokens. Make one with: signalbox room token create NAME"
    print_list(server.call("GET", "/rooms/tokens"), as_json, "tokens", columns, empty)


@token.command("revoke")
@click.argument("developer")
@json_option
@calls_room
def revoke_tokens(server: "Server", developer: str, as_json: bool) -> None:
    """Revoke a developer's tokens."""
    answer = server.call("POST", "/rooms/tokens/revoke", developer=developer)
    count = answer["revoked"]
    print_answer(answer, as_json, f"Revoked: {count}." if count else "That name has no live token.")


def _confirm(server: "Server", yes: bool, action: str) -> None:
    if not yes:
        ref = server.call("GET", "/audit", limit=1)["room_ref"]
        click.confirm(
            f"{action} {ref}? This cannot be undone (--yes skips this)", abort=True, err=True
        )
