"""`signalbox repo`."""

from itertools import islice
from typing import TYPE_CHECKING, Any

import click

from edge.cli.hosted import calls_agwp, calls_repo
from edge.cli.options import json_option
from edge.cli.output import print_answer, print_fields, print_list
from edge.cli.verbatim import visible_line

if TYPE_CHECKING:
    from edge.client.agwp import Client

_UPKEEP_SECONDS = 3600
_SHOWN = ("name", "description", "git_url", "default_stream", "changeset_count", "quota")


@click.group()
def repo() -> None:
    """Create and look after hosted repositories."""


@repo.command()
@click.argument("name", metavar="OWNER/NAME")
@click.option("--default-stream", metavar="BRANCH", help="[default: main]")
@click.option("--description")
@json_option
@calls_agwp
def create(client: "Client", as_json: bool, **fields: str | None) -> None:
    """Create an empty repository, and its room if it has none."""
    from edge.client.http import url_for_others

    made = _with_url(client, client.call("Repository.Create", **fields))
    print_answer(made, as_json, f"Created {made['name']}.")
    if not as_json:
        click.echo("To bring in a history, run in its clone:\n  signalbox git-credential setup")
        click.echo(f"  git remote add signalbox {visible_line(made['git_url'])}")
        click.echo("  git push signalbox --all && git push signalbox --tags")
        click.echo("Its room warns agents of each other's work. Each developer runs, in a clone:")
        server = visible_line(url_for_others(client.url))
        click.echo(f"  signalbox login --server {server} && signalbox init")
        click.echo("  signalbox git-hook install  # so that a landing knows your branch")
        click.echo("For a tool that needs a room key:")
        click.echo(f"  signalbox room rotate --room {visible_line(made['name'])}")


@repo.command("list")
@click.option("--prefix", help="Only names that start so, such as acme/.")
@json_option
@calls_agwp
def list_repos(client: "Client", prefix: str | None, as_json: bool) -> None:
    """List the repositories that you can read."""
    repos = [_with_url(client, found) for found in client.each("Repository.List", prefix=prefix)]
    columns = {"NAME": "name", "GIT URL": "git_url", "DESCRIPTION": "description"}
    empty = "No repositories. An admin makes one with: signalbox repo create OWNER/NAME"
    print_list({"repos": repos}, as_json, "repos", columns, empty)


@repo.command()
@json_option
@calls_repo
def show(client: "Client", as_json: bool) -> None:
    """Describe a repository."""
    print_fields(_with_url(client, client.call("Repository.Describe")), as_json, _SHOWN)


@repo.command()
@click.option("--description")
@click.option(
    "--quota",
    "quotas",
    type=(str, click.IntRange(0)),
    multiple=True,
    metavar="NAME N",
    help="Such as: max_open_proposals 50. 0 lifts the limit. Repeatable.",
)
@json_option
@calls_repo
def configure(
    client: "Client", description: str | None, quotas: tuple[tuple[str, int], ...], as_json: bool
) -> None:
    """Change a repository's description or quotas."""
    quota = None
    if quotas:  # the server replaces the quota whole
        quota = client.call("Repository.Describe")["quota"]
        if dict(quotas).keys() - quota.keys():
            raise click.BadParameter(f"expected one of {', '.join(quota)}", param_hint="--quota")
        quota.update(quotas)
    changed = client.call("Repository.Configure", description=description, quota=quota)
    print_fields(_with_url(client, changed), as_json, _SHOWN)


@repo.command()
@json_option
@calls_repo
def streams(client: "Client", as_json: bool) -> None:
    """List a repository's branches."""
    columns = {"STREAM": "name", "HEAD": "head", "POLICY": "policy_version"}
    print_list(client.call("Stream.List"), as_json, "streams", columns, "No streams.")


@repo.command()
@click.argument("rev", required=False)
@click.option("--path", help="Only changes to this file or folder.")
@click.option("--limit", type=click.IntRange(1, 10**9), default=20, show_default=True)
@json_option
@calls_repo
def log(client: "Client", rev: str | None, path: str | None, limit: int, as_json: bool) -> None:
    """List changesets, newest first."""
    path = path and path.removeprefix("./")
    found = client.each("History.Log", rev=rev, path=path, page_size=min(limit, 1000))
    rows = [row | {"summary": row["message"].partition("\n")[0]} for row in islice(found, limit)]
    columns = {"ID": "id", "TIME": "timestamp_ms", "AUTHOR": "author", "SUMMARY": "summary"}
    print_list({"changesets": rows}, as_json, "changesets", columns, "No changesets.")


@repo.command()
@click.option("--dry-run", is_flag=True, help="Only count.")
@json_option
@calls_repo
def gc(client: "Client", dry_run: bool, as_json: bool) -> None:
    """Delete old objects that nothing needs."""
    client.timeout = _UPKEEP_SECONDS
    done = client.call("Admin.Gc", dry_run=dry_run)
    counts = f"{done['deleted']} of {done['scanned']} objects, {done['bytes']} bytes"
    print_answer(done, as_json, f"{'Would delete' if dry_run else 'Deleted'} {counts}.")


@repo.command()
@json_option
@calls_repo
def fsck(client: "Client", as_json: bool) -> None:
    """Check a repository for damage. Exits with 1 if there is any."""
    client.timeout = _UPKEEP_SECONDS
    found = client.call("Admin.Fsck")
    columns = {"KIND": "kind", "OBJECT": "object", "DETAIL": "detail"}
    sound = f"No damage in {found['objects_checked']} objects."
    print_list(found, as_json, "issues", columns, sound)
    click.get_current_context().exit(0 if found["ok"] else 1)


def _with_url(client: "Client", described: dict[str, Any]) -> dict[str, Any]:
    from edge.client.clone import git_url
    from edge.client.http import url_for_others

    return described | {"git_url": git_url(url_for_others(client.url), described["name"])}
