"""`signalbox run`."""

from typing import TYPE_CHECKING

import click

from edge.cli.hosted import calls_repo
from edge.cli.options import json_option, seconds_in
from edge.cli.output import print_alone, print_answer, print_list

if TYPE_CHECKING:
    from edge.client.agwp import Client

_COLUMNS = {
    "ID": "run_id",
    "AGENT": "agent",
    "STATUS": "status",
    "TASK": "task_id",
    "LAST HEARD": "last_heartbeat_ms",
}

_run_argument = click.argument("run_id", metavar="ID", envvar="SIGNALBOX_RUN")


@click.group()
def run() -> None:
    """Start, list and end agents' runs.

    A run is an agent at work. Its leases and credentials end with it. An ID that is left out is
    read from SIGNALBOX_RUN.
    """


@run.command()
@click.argument("agent", required=False)
@click.option("--task", "task_id", metavar="ID", help="Take this task, which must be ready.")
@click.option("--take-over", is_flag=True, help="Even if it belongs to an agent that has stopped.")
@json_option
@calls_repo
def start(
    client: "Client", agent: str | None, task_id: str | None, take_over: bool, as_json: bool
) -> None:
    """Start a run of AGENT, or of the agent that you are, and print its id."""
    from edge.common.identities import is_agent, principal_of

    if not (agent or is_agent(agent := principal_of(client.call("Protocol.Whoami")["identity"]))):
        raise click.UsageError(f"you are {agent}, so name an AGENT. See: signalbox agent list")
    made = client.call("Agent.StartRun", agent=agent, task_id=task_id, take_over=take_over)
    task = made["task_id"] and f" on {made['task_id']}"
    print_alone(made, as_json, made["run_id"], f"Started a run of {made['agent']}{task}.")


@run.command("list")
@click.option("--agent", help="Only this agent's.")
@click.option("--all", "ended_too", is_flag=True, help="List ended ones too.")
@click.option("--limit", type=click.IntRange(1, 1000), default=100, show_default=True)
@json_option
@calls_repo
def list_runs(
    client: "Client", agent: str | None, ended_too: bool, limit: int, as_json: bool
) -> None:
    """List the running runs, newest first."""
    asked = min(limit + 1, 1000)
    runs = list(client.each("Agent.ListRuns", agent=agent, active_only=not ended_too, limit=asked))
    answer = {"runs": runs[:limit], "truncated": len(runs) == asked}
    columns = _COLUMNS | ({"SUMMARY": "summary"} if ended_too else {})
    empty = "No such runs." if ended_too else "No such run is running. --all lists ended ones."
    print_list(answer, as_json, "runs", columns, empty)


@run.command()
@_run_argument
@json_option
@calls_repo
def heartbeat(client: "Client", run_id: str, as_json: bool) -> None:
    """Say that a run is alive, so that it is not reaped."""
    print_answer(client.call("Agent.Heartbeat", run_id=run_id), as_json, f"{run_id} is running.")


@run.command()
@_run_argument
@click.option("--failed", is_flag=True, help="Record it as failed.")
@click.option("-m", "--summary", help="What came of it.")
@click.option("--keep-task", is_flag=True, help="Keep its unfinished task for the same agent.")
@json_option
@calls_repo
def finish(
    client: "Client", run_id: str, failed: bool, summary: str | None, keep_task: bool, as_json: bool
) -> None:
    """End a run and its leases, and open its unfinished task for others."""
    ended = client.call(
        "Agent.Complete",
        run_id=run_id,
        status="failed" if failed else "completed",
        summary=summary,
        give_back_task=not keep_task,
    )
    sentence = f"{ended['run_id']} has {ended['status']}."
    if ended["task_id"] and keep_task:
        sentence += f" {ended['task_id']} stays with {ended['agent']}."
    print_answer(ended, as_json, sentence)


@run.command()
@click.option(
    "--silent-for", metavar="DURATION", help="Such as 5m; at least 30s. [default: the server's]"
)
@click.option("--dry-run", is_flag=True, help="Only say what would end.")
@json_option
@calls_repo
def reap(client: "Client", silent_for: str | None, dry_run: bool, as_json: bool) -> None:
    """Abandon the runs that have stopped sending heartbeats, and free what they hold."""
    seconds = seconds_in(silent_for, "--silent-for", bare="s") if silent_for else 0
    if 0 < seconds < 30:
        raise click.BadParameter("expected at least 30s", param_hint="--silent-for")
    answer = client.call("Agent.ReapRuns", stale_after_ms=seconds * 1000, dry_run=dry_run)
    print_list(answer, as_json, "runs", _COLUMNS, "No run has been silent for that long.")
    if answer["runs"] and not as_json:
        click.echo(
            f"{'Would end' if dry_run else 'Ended'} these, with their leases "
            f"({len(answer['released_leases'])}) and credentials ({answer['revoked_credentials']})."
        )
