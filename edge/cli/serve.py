"""`signalbox serve`."""

import os
from pathlib import Path

import click

from edge.cli.options import config_option, data_option


@click.command()
@data_option
@click.option("--bind", metavar="HOST:PORT", help="Where to listen. [default: 127.0.0.1:8787]")
@config_option
@click.option("--quickstart", is_flag=True, help="Print a room key and two calls to try.")
def serve(data: str | None, bind: str | None, config: Path | None, quickstart: bool) -> None:
    """Run the server."""
    from config.loader import load_settings
    from edge.server import process

    try:
        settings = load_settings(config, os.environ, {"--data": data, "--bind": bind})
        process.serve(settings, quickstart=quickstart)
    except process.START_ERRORS as error:
        raise click.ClickException(str(error)) from None
