"""`signalbox check`."""

import json
import sys

import click

from edge.cli.here import desk_here
from edge.cli.options import json_option

# 1 is a failure and 2 a misuse, so a script can tell "someone is there" from "unknown".
_WARNED = 3


@click.command()
@click.argument("paths", metavar="FILE...", nargs=-1, required=True)
@click.option("--symbol", "symbols", metavar="NAME", multiple=True, help="A name that will change.")
@click.option("--exit-code", is_flag=True, help=f"Exit with {_WARNED} if there is a warning.")
@json_option
def check(paths: tuple[str, ...], symbols: tuple[str, ...], exit_code: bool, as_json: bool) -> None:
    """Ask who else is in a file."""
    from edge.client.desk import check_in_words

    with desk_here() as desk:
        desk.sendable(paths)  # Git is asked once for all, and its answers are kept
        checks = {path: desk.check(path, symbols) for path in paths}
    if as_json:
        listed = [{"path": path, **answer} for path, answer in checks.items()]
        click.echo(json.dumps({"checks": listed}, indent=2))
    else:
        click.echo("\n\n".join(check_in_words(*checked) for checked in checks.items()))
    if exit_code and any(answer["advice"] for answer in checks.values()):
        sys.exit(_WARNED)
