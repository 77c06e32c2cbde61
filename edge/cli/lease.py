"""`signalbox lease`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import click

from edge.cli.fleet_options import run_option, scopes_from_root
from edge.cli.hosted import calls_repo
from edge.cli.options import json_option, seconds_in
from edge.cli.output import print_alone, print_answer, print_list

if TYPE_CHECKING:
    from edge.client.agwp import Client

_COLUMNS = {
    "ID": "id",
    "SCOPE": "scope",
    "HOLDER": "holder",
    "EXCLUSIVE": "exclusive",
    "TOKEN": "fencing_token",
    "UNTIL": "until_ms",
}
_DAY_SECONDS = 86_400


def _ttl_ms(context: click.Context, option: click.Parameter, typed: str) -> int:
    if (seconds := seconds_in(typed, "--ttl", bare="m")) > _DAY_SECONDS:
        raise click.BadParameter("expected at most 24h")
    return seconds * 1000


_lease_argument = click.argument("lease_id", metavar="ID")
_ttl_option = click.option(
    "--ttl",
    "ttl_ms",
    default="30m",
    show_default=True,
    callback=_ttl_ms,
    metavar="DURATION",
    help="From now, up to 24h. A plain number is minutes.",
)


@click.group()
def lease() -> None:
    """Hold paths, so that others' changes cannot land.

    A claim only warns. An exclusive lease is enforced at each landing.
    """


@lease.command()
@click.argument("scope", metavar="GLOB")
@click.option("--soft", is_flag=True, help="Only let others know. It blocks nothing.")
@_ttl_option
@click.option("--task", "task_id", metavar="ID", help="What it is for. [default: the run's]")
@run_option
@json_option
@calls_repo
def acquire(
    client: "Client",
    scope: str,
    soft: bool,
    ttl_ms: int,
    task_id: str | None,
    run_id: str,
    as_json: bool,
) -> None:
    """Lease a file, a folder or a quoted glob, and print the lease's id."""
    from edge.client.runs import task_of
    from edge.common.identities import run_of

    client.run_id = run_id
    if task_id is None and run_of(identity := client.call("Protocol.Whoami")["identity"]):
        task_id = task_of(client, identity)
    [scope] = scopes_from_root(client, [scope])
    terms = {"exclusive": not soft, "ttl_ms": ttl_ms, "task_id": task_id}
    answer = client.call("Agent.AcquireLease", scope=scope, **terms)
    made = answer["lease"]
    about = [f"Leased {_terms(made)}."]
    if not soft:
        about.append(f"To land your change there, give --fencing-token {made['fencing_token']}.")
    about += (f"{other['holder']} has {_terms(other)}." for other in answer["overlapping"])
    print_alone(answer, as_json, made["id"], " ".join(about))


@lease.command("list")
@click.option("--all", "ended_too", is_flag=True, help="List ended ones too, and why they ended.")
@click.option("--limit", type=click.IntRange(1, 1000), help="Of ended ones. [default: 100]")
@json_option
@calls_repo
def list_leases(client: "Client", ended_too: bool, limit: int | None, as_json: bool) -> None:
    """List the leases that are held, newest first."""
    answer = client.call("Agent.ListLeases", active_only=not ended_too, limit=limit)
    for row in () if as_json else answer["leases"]:
        row["until_ms"] = row["released_at_ms"] or row["expires_at_ms"]
    columns = _COLUMNS | ({"ENDED": "end_reason"} if ended_too else {})
    empty = "No leases. Take one with: signalbox lease acquire GLOB"
    print_list(answer, as_json, "leases", columns, empty)


@lease.command()
@_lease_argument
@_ttl_option
@json_option
@calls_repo
def extend(client: "Client", lease_id: str, ttl_ms: int, as_json: bool) -> None:
    """Set a new end for your lease. It keeps its fencing token."""
    held = client.call("Agent.ExtendLease", lease_id=lease_id, ttl_ms=ttl_ms)
    print_answer(held, as_json, f"{held['id']} holds {_terms(held)}.")


@lease.command()
@_lease_argument
@json_option
@calls_repo
def release(client: "Client", lease_id: str, as_json: bool) -> None:
    """End your lease, or anyone's if you have agent.operate."""
    answer = client.call("Agent.ReleaseLease", lease_id=lease_id)
    print_answer(answer, as_json, f"Released {lease_id}.")


def _terms(held: Mapping[str, Any]) -> str:
    from edge.common.times import iso

    kind = "exclusive" if held["exclusive"] else "soft"
    return f"{held['scope']} ({kind}) until {iso(held['expires_at_ms'])}"
