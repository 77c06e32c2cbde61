"""`signalbox agents`."""

import json
import os
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING

import click

from edge.cli.connect import failures_as_errors
from edge.cli.options import json_option
from edge.cli.output import print_list

if TYPE_CHECKING:
    from edge.client.agents import Outcome

    Action = Callable[[Mapping[str, str], Iterable[str]], list[Outcome]]

_names_argument = click.argument("names", metavar="[AGENT]...", nargs=-1)


@click.group(short_help="Connect this machine's coding tools, such as Claude Code.")
def agents() -> None:
    """Connect this machine's coding tools to Signalbox.

    Puts the hook and the MCP server in their settings. An AGENT is claude, codex, cursor,
    gemini, copilot, opencode or qwen.

    For the agent: identities of a hosted repository, see `signalbox agent`.
    """


@agents.command("connect")
@_names_argument
@json_option
def connect_agents(names: tuple[str, ...], as_json: bool) -> None:
    """Connect each AGENT, or all that have a settings folder."""
    from edge.client.agents import connect

    _finish(_run(connect, names), as_json)


@agents.command("disconnect")
@_names_argument
@json_option
def disconnect_agents(names: tuple[str, ...], as_json: bool) -> None:
    """Take our entries out of the settings of each AGENT, or of all."""
    from edge.client.agents import disconnect

    _finish(_run(disconnect, names), as_json)


@agents.command("list")
@json_option
def list_agents(as_json: bool) -> None:
    """Show which agents are here, and which are connected."""
    from edge.client.agents import survey

    rows = [outcome._asdict() for outcome in _run(survey, ())]
    if not as_json:
        rows = [{**row, "message": " ".join([row["message"], *row["warnings"]])} for row in rows]
    columns = {"AGENT": "agent", "NAME": "label", "STATE": "state", "DETAIL": "message"}
    print_list({"agents": rows}, as_json, "agents", columns, "")


def connect_and_report() -> "list[Outcome]":
    """For commands whose own work is already done, so a failure here is told and not raised."""
    from edge.client.agents import connect

    try:
        outcomes = _run(connect, ())
    except click.ClickException as error:
        _say(f"No agent was connected: {error.message}. Run `signalbox agents connect`.", True)
        return []
    report(outcomes, to_stderr=True)
    return outcomes


def report(outcomes: "list[Outcome]", *, to_stderr: bool = False) -> None:
    present = [outcome for outcome in outcomes if outcome.state != "absent"]
    for outcome in present:
        warnings = outcome.warnings if outcome.hooks else ()
        line = " ".join([f"{outcome.label}:", outcome.message, *warnings])
        _say(line, to_stderr or outcome.state == "failed")
    if not present:
        _say("No agent's settings folder was found. See `signalbox agents list`.", True)


def _say(line: str, to_stderr: bool) -> None:
    from edge.common.cleaning import clean_line

    click.echo(clean_line(line), err=to_stderr)


def _run(action: "Action", names: tuple[str, ...]) -> "list[Outcome]":
    from edge.client.agents import UnknownAgent

    try:
        with failures_as_errors():
            return action(os.environ, [name.lower() for name in names])
    except UnknownAgent as error:
        raise click.UsageError(str(error)) from None


def _finish(outcomes: "list[Outcome]", as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps({"agents": [outcome._asdict() for outcome in outcomes]}, indent=2))
    else:
        report(outcomes)
    if any(outcome.state == "failed" for outcome in outcomes):
        raise SystemExit(1)
