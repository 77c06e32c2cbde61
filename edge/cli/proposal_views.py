"""Prints proposals, their patches and what holds them back."""

from collections.abc import Iterable, Mapping
from typing import Any

import click

from edge.cli.output import print_fields
from edge.cli.styles import styled
from edge.cli.verbatim import indented, visible, visible_line

SHORT = 12

_FILES_LISTED = 50
_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def print_proposal(shown: Mapping[str, Any]) -> None:
    proposal = shown["proposal"]
    click.echo(styled(visible_line(f"{proposal['id']}: {proposal['title']}"), bold=True))
    names = ["state", "stream", "author", "head", "updated_at_ms", "task_id", "integrated_as"]
    print_fields(proposal, False, [name for name in names if proposal[name]])
    if proposal["description"].strip():
        click.echo(f"\n{indented(proposal['description'])}")
    for review in shown["reviews"]:
        age = "" if review["head"] == proposal["head"] else " (an earlier head: does not count)"
        click.echo(f"\n{visible_line(review['reviewer'] + ': ' + review['decision'])}{age}")
        if review["body"].strip():
            click.echo(indented(review["body"]))
    if preview := shown.get("preview"):
        _print_preview(preview, proposal["updated_at_ms"])
    elif problem := shown.get("problem"):
        click.echo(f"\nIt cannot land: {visible_line(problem)}")


def _print_preview(preview: Mapping[str, Any], since: int) -> None:
    from edge.common.times import iso

    if files := preview["changed_files"]:
        click.echo(f"\nChanged files: {len(files)}")
        for path in files[:_FILES_LISTED]:
            click.echo(f"  {visible_line(path)}")
        if files[_FILES_LISTED:]:
            click.echo(f"  and {len(files) - _FILES_LISTED} more")
    for check in preview["validations"]:
        job = check["job_id"] and f" (signalbox job show {check['job_id']})"
        click.echo(visible_line(f"Check {check['check']}: {check['state']}{job}"))
    if preview["problem"]:
        click.echo(f"\nIt cannot land: {visible_line(preview['problem'])}")
    elif preview["blockers"] or preview["conflicts"]:
        click.echo(f"\nNot ready to land. At this head since {iso(since)}, it is held by:")
        print_obstacles(preview)
    else:
        click.echo(f"\nReady to land ({visible_line(preview['strategy']).replace('_', ' ')}).")


def print_obstacles(answer: Mapping[str, Any]) -> None:
    for blocker in answer["blockers"]:
        click.echo(visible_line(f"  {blocker['message']} ({blocker['code']})"))
    for conflict in answer["conflicts"]:
        click.echo(
            visible_line(f"  {conflict['path']}: {conflict['message']} ({conflict['kind']})")
        )
    if answer["conflicts"]:
        click.echo("Merge the stream into the change, then run: signalbox proposal update ID")


def print_patches(files: Iterable[Mapping[str, Any]]) -> None:
    for file in files:
        # A change with no lines to show, such as a binary file's, must not go unseen.
        about = f"{file['status']}{', binary' * file['binary']}: {file['path']}"
        click.echo(styled(f"# {visible_line(about)}", bold=True))
        if file["patch"]:
            lines = visible(file["patch"]).removesuffix("\n").split("\n")
            click.echo("\n".join(map(_coloured, lines)))


def _coloured(line: str) -> str:
    return styled(line, fg=colour) if (colour := _COLOURS.get(line[:1])) else line
