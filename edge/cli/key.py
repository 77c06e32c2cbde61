"""`signalbox key`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from edge.cli.connect import failures_as_errors
from edge.cli.fleet_options import public_key_in
from edge.cli.hosted import calls_agwp
from edge.cli.options import json_option
from edge.cli.output import print_answer, print_list

if TYPE_CHECKING:
    from edge.client.agwp import Client

_file_argument = click.argument("file", type=click.Path(path_type=Path))


@click.group()
def key() -> None:
    """Make signing keys, and enrol them for runners and queues."""


@key.command()
@_file_argument
@json_option
def create(file: Path, as_json: bool) -> None:
    """Write a new private key to FILE, and print its public key."""
    from edge.client.keys import create_key

    with failures_as_errors():
        try:
            public_key = create_key(file).public_key
        except FileExistsError:
            raise click.ClickException(
                f"{file} exists, and was left as it is. `signalbox key show` gives its public key"
            ) from None
    print_answer({"public_key": public_key}, as_json, public_key)


@key.command()
@_file_argument
@json_option
def show(file: Path, as_json: bool) -> None:
    """Print the public key of the private key in FILE."""
    from edge.client.keys import load_key

    with failures_as_errors():
        public_key = load_key(file).public_key
    print_answer({"public_key": public_key}, as_json, public_key)


@key.command()
@click.argument("name")
@click.argument("source", metavar="KEY")
@click.option(
    "--role",
    "roles",
    multiple=True,
    metavar="ROLE",
    help="Grant it: runner for a runner, integrator for a queue; repeatable.",
)
@click.option(
    "--repo",
    "repos",
    multiple=True,
    metavar="PATTERN",
    help="Where the key and the roles hold; repeatable. [default: everywhere]",
)
@click.option("--description", help="What it is for.")
@json_option
@calls_agwp
def enrol(
    client: "Client",
    name: str,
    source: str,
    roles: tuple[str, ...],
    repos: tuple[str, ...],
    description: str | None,
    as_json: bool,
) -> None:
    """Let KEY sign in as service:NAME until it is revoked.

    KEY is a public key, or a private key's file, which is made if it is missing.
    """

    subject = name if ":" in name else f"service:{name}"
    public_key = public_key_in(source)
    patterns = [pattern.lower() for pattern in repos]
    enrolled = client.call(
        "Admin.EnrolServiceKey",
        subject=subject,
        public_key=public_key,
        description=description,
        scope={"repos": patterns},
    )
    granted = [
        client.call("Admin.GrantRole", subject=subject, role=role, repo=pattern)
        for role in roles
        for pattern in patterns or ["*"]
    ]
    issuer = {"identity": subject, "public_key": public_key}
    if as_json:
        print_answer({"key": enrolled, "roles": granted, "trusted_issuer": issuer}, as_json, "")
        return
    notes = [f"{enrolled['id']} is enrolled for {subject}."]
    notes += (f"{subject} has {made['role']} on {made['repo']}." for made in granted)
    if not roles:
        notes.append(f"No role was granted. Give one with: signalbox role grant {subject} ROLE")
    click.echo("\n".join(notes), err=True)
    if "runner" in roles or not roles:
        click.echo("For its verdicts to count, add this to the policy's trusted_issuers:", err=True)
        click.echo(json.dumps(issuer))


@key.command("list")
@click.option("--include-revoked", is_flag=True, help="List revoked ones too.")
@json_option
@calls_agwp
def list_keys(client: "Client", include_revoked: bool, as_json: bool) -> None:
    """List the enrolled keys."""
    answer = client.call("Admin.ListServiceKeys", include_revoked=include_revoked)
    columns = {
        "ID": "id",
        "SUBJECT": "subject",
        "LAST USED": "last_used_ms",
        **({"REVOKED": "revoked_at_ms"} if include_revoked else {}),
        "SCOPE": "scope",
        "PUBLIC KEY": "public_key",
        "DESCRIPTION": "description",
    }
    empty = "No keys. Enrol one with: signalbox key enrol ci ci.key --role runner"
    print_list(answer, as_json, "keys", columns, empty)


@key.command()
@click.argument("key_id", metavar="ID")
@json_option
@calls_agwp
def revoke(client: "Client", key_id: str, as_json: bool) -> None:
    """End a key's sign-in, and the tokens that it got."""
    revoked = client.call("Admin.RevokeServiceKey", key_id=key_id)
    sentence = (
        f"Revoked {revoked['id']} of {revoked['subject']}. "
        "What it signed counts for as long as a policy's trusted_issuers has it."
    )
    print_answer(revoked, as_json, sentence)
