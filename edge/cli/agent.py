"""`signalbox agent`."""

from typing import TYPE_CHECKING

import click

from edge.cli.fleet_options import public_key_in
from edge.cli.hosted import calls_repo
from edge.cli.options import json_option
from edge.cli.output import print_answer, print_list

if TYPE_CHECKING:
    from edge.client.agwp import Client


@click.group(short_help="Register the agents that work in a hosted repository.")
def agent() -> None:
    """Register the agent: identities that work in a hosted repository.

    To connect Claude Code, Codex and the like on this machine, see `signalbox agents`.
    """


@agent.command()
@click.argument("name")
@click.argument("source", metavar="KEY")
@click.option("--role", type=click.Choice(["agent", "reviewer"]), help="[default: agent]")
@click.option(
    "--replace",
    is_flag=True,
    help="Give a registered agent this key and role. What its old key signed no longer verifies.",
)
@json_option
@calls_repo
def register(
    client: "Client", name: str, source: str, role: str | None, replace: bool, as_json: bool
) -> None:
    """Register agent:NAME, with the KEY that will sign its provenance.

    KEY is a public key, or a private key's file, which is made if it is missing.
    """
    from edge.client.agwp import AgwpError

    name, public_key = name.removeprefix("agent:"), public_key_in(source)
    try:
        made = client.call(
            "Agent.Register", name=name, public_key=public_key, role=role, replace=replace
        )
    except AgwpError as error:
        if error.code != "already_exists":
            raise
        raise click.ClickException(
            f"{name} is registered with another key or role. --replace changes them"
        ) from None
    print_answer(made, as_json, f"{made['identity']} is registered with {client.repo}.")


@agent.command("list")
@json_option
@calls_repo
def list_agents(client: "Client", as_json: bool) -> None:
    """List the registered agents."""
    columns = {
        "AGENT": "name",
        "ROLE": "role",
        "SINCE": "created_at_ms",
        "PUBLIC KEY": "public_key",
    }
    empty = "No agents. Register one with: signalbox agent register NAME NAME.key"
    print_list(client.call("Agent.List"), as_json, "agents", columns, empty)
