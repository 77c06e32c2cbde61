"""`signalbox role`."""

from typing import TYPE_CHECKING

import click

from edge.cli.hosted import calls_agwp
from edge.cli.options import as_subject, json_option, not_empty
from edge.cli.output import print_answer, print_list

if TYPE_CHECKING:
    from edge.client.agwp import Client


_repo_option = click.option(
    "--repo",
    default="*",
    show_default=True,
    callback=not_empty,
    metavar="PATTERN",
    help="Such as acme/shop or acme/*.",
)


@click.group()
def role() -> None:
    """Grant and revoke roles.

    A SUBJECT is a login, an identity (agent:bot), a pattern (agent:*) or an OIDC group (group:eng).
    The roles are reader, writer, reviewer, integrator, runner, delegator and admin.
    """


@role.command()
@click.argument("subject")
@click.argument("name", metavar="ROLE")
@_repo_option
@json_option
@calls_agwp
def grant(client: "Client", subject: str, name: str, repo: str, as_json: bool) -> None:
    """Give SUBJECT a role."""
    made = client.call("Admin.GrantRole", subject=as_subject(subject), role=name, repo=repo)
    print_answer(made, as_json, f"{made['subject']} has {name} on {made['repo']}.")


@role.command()
@click.argument("subject")
@click.argument("name", metavar="ROLE")
@_repo_option
@json_option
@calls_agwp
def revoke(client: "Client", subject: str, name: str, repo: str, as_json: bool) -> None:
    """Take a role from SUBJECT."""
    answer = client.call("Admin.RevokeRole", subject=as_subject(subject), role=name, repo=repo)
    print_answer(answer, as_json, f"Revoked {name} on {repo} from {as_subject(subject)}.")


@role.command("list")
@click.option("--subject", help="Only this subject's.")
@click.option("--repo", metavar="PATTERN", help="Only those on exactly this pattern.")
@json_option
@calls_agwp
def list_roles(client: "Client", subject: str | None, repo: str | None, as_json: bool) -> None:
    """List your roles, and those that you manage."""
    answer = client.call("Admin.ListRoles", subject=subject and as_subject(subject), repo=repo)
    columns = {"SUBJECT": "subject", "ROLE": "role", "REPOSITORY": "repo", "BY": "created_by"}
    empty = "No roles. An admin grants one with: signalbox role grant NAME writer --repo OWNER/NAME"
    print_list(answer, as_json, "bindings", columns, empty)
