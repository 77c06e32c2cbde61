"""`signalbox claim` and `release`."""

import json
import re

import click

from edge.cli.here import desk_here
from edge.cli.options import json_option, seconds_in

_CLAIM_ID = re.compile(r"claim_[0-9a-f]{16}")
_TTL_MINUTES = range(5, 481)


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--task", "-m", required=True, help="What you will do there.")
@click.option("--symbol", "symbols", metavar="NAME", multiple=True, help="A name that will change.")
@click.option(
    "--ttl",
    metavar="DURATION",
    help="From 5m to 8h. [default: until a feature branch is merged, else 2h]",
)
@json_option
def claim(
    paths: tuple[str, ...], task: str, symbols: tuple[str, ...], ttl: str | None, as_json: bool
) -> None:
    """Tell teammates that you will work on files or folders."""
    from edge.common.claim_wording import claim_made
    from edge.common.times import now_ms

    minutes = None if ttl is None else seconds_in(ttl, "--ttl", bare="m") // 60
    if minutes is not None and minutes not in _TTL_MINUTES:
        raise click.BadParameter("a claim lasts from 5m to 8h", param_hint="--ttl")
    with desk_here() as desk:
        answer = desk.claim(task, paths, symbols, minutes, until_merged=ttl is None)
    click.echo(json.dumps(answer, indent=2) if as_json else claim_made(answer, now_ms()))


@click.command()
@click.argument("named", metavar="[PATH|ID]...", nargs=-1)
@click.option("--all", "everywhere", is_flag=True, help="Your agents' and other checkouts' too.")
@json_option
def release(named: tuple[str, ...], everywhere: bool, as_json: bool) -> None:
    """Release claims: by default, those that you made here."""
    from edge.common.claim_wording import claims_released
    from edge.common.times import now_ms

    ids = [name for name in named if _CLAIM_ID.fullmatch(name)]
    paths = [name for name in named if name not in ids]
    with desk_here() as desk:
        answers, still_held = desk.release(ids, paths, every_session=everywhere)
    if as_json:
        click.echo(json.dumps({"releases": answers, "still_held": still_held}, indent=2))
    else:
        click.echo(claims_released(answers, still_held, now_ms()))
