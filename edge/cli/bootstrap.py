"""`signalbox bootstrap`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from edge.cli.connect import calls_server, failures_as_errors
from edge.cli.options import (
    config_option,
    data_option,
    json_option,
)
from edge.cli.output import print_answer, print_secret

if TYPE_CHECKING:
    from edge.client.http import Server


@click.group()
def bootstrap() -> None:
    """Manage the first admin's token."""


@bootstrap.command()
@json_option
@calls_server
def rotate(server: "Server", as_json: bool) -> None:
    """Replace the token, and print the new one."""
    made = server.call("POST", "/admin/bootstrap/rotate")
    print_secret(made, as_json, "token", "The old token is retired. The data folder has this one.")


@bootstrap.command()
@json_option
@calls_server
def disable(server: "Server", as_json: bool) -> None:
    """Turn the token off, once a person has the admin role."""
    said = "The token is off. `signalbox bootstrap recover` on the server's host makes another."
    print_answer(server.call("POST", "/admin/bootstrap/disable"), as_json, said)


@bootstrap.command()
@data_option
@config_option
def recover(data: str | None, config: Path | None) -> None:
    """Regain admin access by putting a new token in the data folder."""
    from edge.cli.this_host import host_settings, running_url
    from edge.client.http import Server
    from edge.common import tokens
    from storage.folder import DataFolder

    folder = DataFolder(host_settings(data, config).server.data_dir)
    token = tokens.new_secret(tokens.BOOTSTRAP)
    with failures_as_errors():
        folder.database.stat()  # a mistyped folder is an error, not a new server's
        folder.write_bootstrap_token(token)
        if running := running_url(folder):
            Server(running, token).call("POST", "/admin/bootstrap/recover")
    when = "now" if running else "once the server starts with no token in its settings"
    click.echo(f"Commands given --data {folder.path} act as an admin {when}.")
