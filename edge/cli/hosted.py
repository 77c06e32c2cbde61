"""Gives a command the AGWP client, and the hosted repository that it is about."""

import os
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from edge.cli.connect import Command, calls_server, checked_url, find_server
from edge.cli.options import not_empty

if TYPE_CHECKING:
    from edge.client.agwp import Client
    from edge.client.checkout import Checkout
    from edge.client.http import Server
    from edge.common.signing import Signer

stream_option = click.option(
    "--stream", callback=not_empty, help="A branch. [default: the repository's default]"
)
repo_option = click.option(
    "--repo",
    metavar="OWNER/NAME",
    callback=not_empty,
    help="[default: that of the clone you are in]",
)
key_option = click.option(
    "--key",
    "key_file",
    type=click.Path(path_type=Path),
    envvar="SIGNALBOX_KEY_FILE",
    metavar="FILE",
    help="A key from `signalbox key enrol`. Also read from SIGNALBOX_KEY_FILE.",
)


def calls_agwp(command: Command) -> Command:
    """Passes the command a `Client` first."""

    @calls_server
    @wraps(command)
    def run(server: "Server", **arguments: Any) -> None:
        from edge.client.agwp import Client

        with Client(server.url, server.token) as client:
            command(client, **arguments)

    return run


def calls_repo(command: Command) -> Command:
    """Like `calls_agwp`, with the `Client` on the repository that `--repo` or the clone names."""

    @repo_option
    @calls_agwp
    @wraps(command)
    def run(client: "Client", repo: str | None, **arguments: Any) -> None:
        client.repo = repo_here(client.url) if repo is None else repo.lower()
        command(client, **arguments)

    return run


def service_client(key: "Signer | None", data: str | None, config: Path | None) -> "Client":
    """Signs in with the key unless SIGNALBOX_TOKEN is set, and never as a person in its place."""
    from edge.client.agwp import Client

    if key is None or os.getenv("SIGNALBOX_TOKEN", "").strip():
        server = find_server(data, config)
        return Client(server.url, server.token)
    if url := os.getenv("SIGNALBOX_URL"):
        return Client(checked_url(url), key=key)
    try:
        return Client(find_server(data, config).url, key=key)
    except click.ClickException:
        raise click.ClickException("set SIGNALBOX_URL to the server's address") from None


def stream_or_default(client: "Client", stream: str | None) -> str:
    return stream or str(client.call("Repository.Describe")["default_stream"])


def repo_here(server_url: str) -> str:
    from edge.client.checkout import find_checkout
    from edge.client.clone import hosted_repos

    checkout = find_checkout(Path.cwd(), os.environ)
    repos = hosted_repos(checkout, server_url) if checkout else []
    if len(repos) != 1:
        which = "more than one repository" if repos else "no repository"
        raise click.ClickException(
            f"the Git remotes here name {which} on {server_url}. Give --repo OWNER/NAME"
        )
    return repos[0]


def clone_here(client: "Client") -> "Checkout | None":
    """None in another project's clone too."""
    from edge.client.checkout import find_checkout
    from edge.client.clone import hosted_remotes

    checkout = find_checkout(Path.cwd(), os.environ)
    is_clone = checkout and client.repo in hosted_remotes(checkout, client.url).values()
    return checkout if is_clone else None
