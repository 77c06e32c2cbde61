"""What the commands for agents, runs, tasks and leases share."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from edge.cli.hosted import clone_here

if TYPE_CHECKING:
    from edge.client.agwp import Client

# Of any length, so that one which was pasted badly is refused and does not name a new file.
_PUBLIC_KEY = re.compile(r"[0-9a-f]{16,}")

run_option = click.option(
    "--run",
    "run_id",
    default="",
    envvar="SIGNALBOX_RUN",
    metavar="ID",
    help="Act as this run of your agent. Also read from SIGNALBOX_RUN.",
)


def public_key_in(source: str) -> str:
    """`source` is a public key, or a private key's file, which is made if it is missing."""
    from edge.client.keys import load_or_create_key

    if _PUBLIC_KEY.fullmatch(public_key := source.strip().lower()):
        return public_key
    return load_or_create_key(Path(source)).public_key


def scopes_from_root(client: "Client", typed: Sequence[str]) -> list[str]:
    """In a clone, a path starts where you are, as Git's do. A leading `/` is the root."""
    if not (typed and (clone := clone_here(client))):
        return list(typed)

    def from_root(scope: str) -> str:
        spelled = scope.strip().replace("\\", "/")
        if spelled and os.path.realpath(spelled) == str(clone.root):
            return "**"
        # What names nothing in the clone is left for the server to take from the root, or refuse.
        inside = spelled and clone.relative(spelled, Path.cwd())
        return inside + "/" * spelled.endswith("/") if inside else scope

    return list(map(from_root, typed))
