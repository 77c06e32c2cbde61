"""`signalbox mcp`."""

import os
from pathlib import Path

import click

from edge.client.spellings import CLIENT_NAME


@click.command()
@click.option("--client", default="agent", metavar="ID", help="The agent that starts it.")
def mcp(client: str) -> None:
    """Serve room and repository tools to a coding agent, over stdio."""
    if not CLIENT_NAME.fullmatch(client):
        raise click.BadParameter("expected a short lowercase name", param_hint="--client")

    from edge.client.mcp.server import serve
    from edge.client.mcp.session import Session

    serve(Session(client, Path.cwd(), os.environ))
