"""`signalbox task`."""

from collections.abc import Mapping
from itertools import islice
from typing import TYPE_CHECKING, Any

import click

from edge.cli.fleet_options import scopes_from_root
from edge.cli.hosted import calls_repo
from edge.cli.options import json_option
from edge.cli.output import print_alone, print_answer, print_fields, print_list
from edge.cli.styles import styled
from edge.cli.verbatim import indented, visible_line

if TYPE_CHECKING:
    from edge.client.agwp import Client

_UNFINISHED = ("in_progress", "open")
_SHOWN = ("state", "owner", "scope", "created_by", "created_at_ms", "updated_at_ms")
_DEPENDENCIES_DESCRIBED = 50

_task_argument = click.argument("task_id", metavar="ID")


@click.group()
def task() -> None:
    """Keep the list of work that agents take from.

    An open task is ready once all that it depends on are done. A run takes it.
    """


@task.command()
@click.argument("title")
@click.option("--description", help="What to do.")
@click.option("--scope", multiple=True, metavar="GLOB", help="Paths it will change; repeatable.")
@click.option("--after", multiple=True, metavar="ID", help="A task that comes first; repeatable.")
@json_option
@calls_repo
def create(
    client: "Client",
    title: str,
    description: str | None,
    scope: tuple[str, ...],
    after: tuple[str, ...],
    as_json: bool,
) -> None:
    """Add a task, and print its id."""
    made = client.call(
        "Agent.CreateTask",
        title=title,
        description=description,
        scope=scopes_from_root(client, scope),
        depends_on=after,
    )
    print_alone(made, as_json, made["id"], f"Added a task, which is {_state(made)}.")


@task.command("list")
@click.option(
    "--state",
    type=click.Choice(["unfinished", "ready", "open", "in_progress", "done", "cancelled", "all"]),
    default="unfinished",
    show_default=True,
)
@click.option("--limit", type=click.IntRange(1, 10**9), default=100, show_default=True)
@json_option
@calls_repo
def list_tasks(client: "Client", state: str, limit: int, as_json: bool) -> None:
    """List tasks, oldest first, with those in progress ahead of the open ones."""
    states = {"unfinished": _UNFINISHED, "ready": ("open",), "all": ("",)}.get(state, (state,))
    asked = {"ready_only": state == "ready", "page_size": min(limit + 1, 1000)}
    found = (one for each in states for one in client.each("Agent.ListTasks", state=each, **asked))
    tasks = list(islice(found, limit))
    rows = tasks if as_json else [one | {"state": _state(one)} for one in tasks]
    columns = {name.upper(): name for name in ("id", "state", "owner", "title")}
    empty = "No such tasks. Add one with: signalbox task create TITLE"
    print_list({"tasks": rows, "truncated": any(found)}, as_json, "tasks", columns, empty)


@task.command()
@_task_argument
@json_option
@calls_repo
def show(client: "Client", task_id: str, as_json: bool) -> None:
    """Show a task, and those that it depends on."""
    found = client.call("Agent.GetTask", id=task_id)
    if as_json:
        print_answer(found, as_json, "")
        return
    click.echo(styled(visible_line(f"{found['id']}: {found['title']}"), bold=True))
    print_fields(found | {"state": _state(found)}, False, [name for name in _SHOWN if found[name]])
    if found["description"].strip():
        click.echo(f"\n{indented(found['description'])}")
    if earlier := found["depends_on"]:
        click.echo("\nIt depends on:")
    for needed in (
        client.call("Agent.GetTask", id=id_) for id_ in earlier[:_DEPENDENCIES_DESCRIBED]
    ):
        click.echo(visible_line(f"  {needed['id']} ({_state(needed)}): {needed['title']}"))
    if rest := earlier[_DEPENDENCIES_DESCRIBED:]:
        click.echo(f"  and {len(rest)} more, which --json lists")


@task.command()
@_task_argument
@click.option("--on", "needed", required=True, metavar="ID", help="The task that comes first.")
@json_option
@calls_repo
def depend(client: "Client", task_id: str, needed: str, as_json: bool) -> None:
    """Make a task wait for another."""
    changed = client.call("Agent.AddDependency", task=task_id, depends_on=needed)
    print_answer(
        changed, as_json, f"{changed['id']} depends on {needed}, and is {_state(changed)}."
    )


@task.command()
@_task_argument
@click.option("--cancel", is_flag=True, help="It will not be done, nor will what depends on it.")
@json_option
@calls_repo
def finish(client: "Client", task_id: str, cancel: bool, as_json: bool) -> None:
    """Mark a task as done, or as cancelled."""
    ended = client.call("Agent.FinishTask", id=task_id, state="cancelled" if cancel else "done")
    print_answer(ended, as_json, f"{ended['id']} is {ended['state']}.")


def _state(found: Mapping[str, Any]) -> str:
    if found["state"] == "open":
        return "ready" if found["ready"] else "waiting"
    return str(found["state"])
