"""`signalbox job`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import click

from edge.cli.hosted import calls_repo
from edge.cli.options import json_option
from edge.cli.output import print_answer, print_fields, print_list
from edge.cli.verbatim import indented, visible_line

if TYPE_CHECKING:
    from edge.client.agwp import Client

_STATES = ["queued", "claimed", "succeeded", "failed", "cancelled"]
_COLUMNS = {
    "ID": "id",
    "CHECK": "check",
    "PROPOSAL": "proposal",
    "STATE": "state",
    "VERDICT": "verdict",
    "UPDATED": "updated_at_ms",
}
_SHOWN = (
    "id", "check", "proposal", "stream", "tree_id", "policy_version", "state", "verdict", "reason",
    "took", "attempts", "claimed_by", "created_at_ms", "updated_at_ms",
)  # fmt: skip


@click.group()
def job() -> None:
    """See the checks that were asked of runners, and what came of them."""


@job.command("list")
@click.option("--state", type=click.Choice(_STATES), help="Only those in this state.")
@click.option("--proposal", metavar="ID", help="Only this proposal's.")
@click.option("--limit", type=click.IntRange(1, 1000), default=100, show_default=True)
@json_option
@calls_repo
def list_jobs(client: "Client", as_json: bool, **filters: Any) -> None:
    """List jobs, newest first."""
    empty = "No such jobs. Ask for a proposal's checks with: signalbox proposal check ID"
    print_jobs(client.call("Execution.ListJobs", **filters), as_json, empty)


@job.command()
@click.argument("job_id", metavar="ID")
@json_option
@calls_repo
def show(client: "Client", job_id: str, as_json: bool) -> None:
    """Show a job, and the end of its check's output."""
    found = client.call("Execution.GetJob", job_id=job_id)
    if as_json:
        print_answer(found, as_json, "")
        return
    flat, result = _flat(found), _result(found)
    print_fields(flat, as_json, [name for name in _SHOWN if flat[name]])
    if found["error"]:
        click.echo(f"\nNo verdict on an attempt: {visible_line(found['error'])}")
    if output := str(result.get("output") or "").strip():
        click.echo("\nThe end of its output:" if result.get("truncated") else "\nIts output:")
        click.echo(indented(click.unstyle(output)))


def print_jobs(answer: Mapping[str, Any], as_json: bool, empty: str) -> None:
    rows = answer if as_json else {"jobs": list(map(_flat, answer["jobs"]))}
    print_list(rows, as_json, "jobs", _COLUMNS, empty)


def _flat(found: Mapping[str, Any]) -> dict[str, Any]:
    result = _result(found)
    ms = result.get("duration_ms")
    return {
        **found["validation"],
        **found,
        "verdict": result.get("verdict"),
        "reason": result.get("reason"),
        "took": isinstance(ms, int) and f"{ms / 1000:.1f} s",
    }


def _result(found: Mapping[str, Any]) -> Mapping[str, Any]:
    """Another maker's runner may have stored any JSON."""
    return found["result"] if isinstance(found["result"], dict) else {}
