"""`signalbox credential`."""

from typing import TYPE_CHECKING

import click

from edge.cli.hosted import calls_agwp, repo_here
from edge.cli.options import as_subject, json_option, not_empty, seconds_in
from edge.cli.output import print_answer, print_list, print_secret

if TYPE_CHECKING:
    from edge.client.agwp import Client


@click.group()
def credential() -> None:
    """Manage scoped credentials for agents and services."""


@credential.command()
@click.argument("named", metavar="[SUBJECT]", required=False, callback=not_empty)
@click.option(
    "--subject", callback=not_empty, help="Such as agent:bot or service:ci. [default: yourself]"
)
@click.option("--description", help="What it is for.")
@click.option("--repo", "repos", multiple=True, metavar="PATTERN", help="Limit it; repeatable.")
@click.option("--stream", "streams", multiple=True, metavar="PATTERN", help="Limit it; repeatable.")
@click.option("--operation", "operations", multiple=True, help="A capability to keep; repeatable.")
@click.option(
    "--run",
    "run_id",
    callback=not_empty,
    metavar="ID",
    help="Bind it to this run, with which it ends. The subject is then the run's agent.",
)
@click.option(
    "--ttl",
    callback=not_empty,
    metavar="DURATION",
    help="Such as 30m or 7d. [default: 1h for agents, else 24h]",
)
@json_option
@calls_agwp
def mint(
    client: "Client",
    named: str | None,
    subject: str | None,
    description: str | None,
    run_id: str | None,
    ttl: str | None,
    as_json: bool,
    **scope: tuple[str, ...],
) -> None:
    """Mint a credential, and print it alone on standard output."""
    from edge.common.times import iso

    subject = named or subject
    if run_id:
        scope["repos"] = tuple(map(str.lower, scope["repos"])) or (repo_here(client.url),)
        subject = subject or _agent_of(client, scope["repos"][0], run_id)
    made = client.call(
        "Admin.MintCredential",
        subject=subject and as_subject(subject),
        description=description,
        scope={**scope, "run_id": run_id},
        ttl_secs=ttl and seconds_in(ttl, "--ttl", bare="s"),
    )
    about = made["credential"]
    sentence = f"Minted {about['id']} for {about['subject']}, until {iso(about['expires_at_ms'])}."
    print_secret(made, as_json, "token", sentence)


def _agent_of(client: "Client", repo: str, run_id: str) -> str:
    for found in client.each("Agent.ListRuns", repo=repo, active_only=True, limit=1000):
        if found["run_id"] == run_id:
            return f"agent:{found['agent']}"
    raise click.ClickException("no such run is running. See: signalbox run list --all")


@credential.command("list")
@click.option("--subject", default="*", help="Only this subject's. [default: all that you manage]")
@click.option("--include-revoked", is_flag=True, help="List revoked and expired ones too.")
@json_option
@calls_agwp
def list_credentials(client: "Client", subject: str, include_revoked: bool, as_json: bool) -> None:
    """List credentials, newest first."""
    answer = client.call(
        "Admin.ListCredentials", subject=as_subject(subject), include_revoked=include_revoked
    )
    columns = {
        "ID": "id",
        "SUBJECT": "subject",
        "EXPIRES": "expires_at_ms",
        **({"REVOKED": "revoked_at_ms"} if include_revoked else {}),
        "DESCRIPTION": "description",
        "SCOPE": "scope",
    }
    empty = "No credentials. Make one with: signalbox credential mint agent:NAME"
    print_list(answer, as_json, "credentials", columns, empty)


@credential.command()
@click.argument("credential_id", metavar="ID")
@json_option
@calls_agwp
def revoke(client: "Client", credential_id: str, as_json: bool) -> None:
    """Revoke a credential, and all that was minted from it."""
    answer = client.call("Admin.RevokeCredential", credential_id=credential_id)
    print_answer(answer, as_json, "Revoked." if answer["revoked"] else "It was already revoked.")
