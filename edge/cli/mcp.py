"""`signalbox mcp`."""

import os
import re
from pathlib import Path

import click


@click.command()
@click.option("--client", default="agent", metavar="ID", help="The agent that starts it.")
def mcp(client: str) -> None:
    """Serve room and repository tools to a coding agent, over stdio."""
    if not re.fullmatch(r"[a-z][a-z0-9-]{0,20}", client):
        raise click.BadParameter("expected a short lowercase name", param_hint="--client")

    from edge.client.mcp.server import serve
    from edge.client.mcp.session import Session

    serve(Session(client, Path.cwd(), os.environ))
