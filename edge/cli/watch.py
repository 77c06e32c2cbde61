"""`signalbox watch`."""

import json
import shutil
import sys
import time
import zlib
from collections.abc import Mapping
from typing import Any

import click

from edge.cli.here import desk_here
from edge.cli.styles import styled

_NAME_COLOURS = ("cyan", "green", "magenta", "blue", "bright_cyan", "bright_magenta")
_NAME_WIDTH, _VERB_WIDTH = 20, 9


@click.command()
@click.option("--after", type=click.IntRange(0), metavar="ID", help="Start after this frame's id.")
@click.option("--json", "as_json", is_flag=True, help="Print each frame as a line of JSON.")
def watch(after: int | None, as_json: bool) -> None:
    """Follow the room's edits, claims, leases and proposals live."""
    import trio

    from edge.client.watch import WatchEnded, Watcher
    from edge.common.quoting import NAME, word

    with desk_here() as desk:
        link = desk.link
    room = word(link.label or link.room_ref or "the room", NAME)
    _tell(f"Watching {room} on {link.url}. Ctrl-C stops.")
    watcher = Watcher(link, _print_json if as_json else _print_line, _tell, after)
    try:
        trio.run(watcher.run)
    except WatchEnded as ended:
        raise click.ClickException(str(ended)) from None
    except KeyboardInterrupt:
        click.echo(err=True)


def _tell(state: str) -> None:
    click.echo(styled(state, dim=True), err=True)


def _print_json(frame: Mapping[str, Any]) -> None:
    click.echo(json.dumps(frame))


def _print_line(frame: Mapping[str, Any]) -> None:
    from rich.cells import cell_len, set_cell_size

    from edge.client.watch_lines import line_for

    if not (line := line_for(frame)):
        return
    colour = _NAME_COLOURS[zlib.crc32(line.who.encode()) % len(_NAME_COLOURS)]
    cells = [
        styled(time.strftime("%H:%M:%S", time.localtime(line.ts and line.ts / 1000)), dim=True),
        styled(line.who.ljust(_NAME_WIDTH), fg=colour, bold=True),
        styled(line.verb.ljust(_VERB_WIDTH), fg="yellow" if line.ts is None else None),
        line.what,
    ]
    start, detail = " ".join(cells), line.detail and f"  {line.detail}"
    if sys.stdout.isatty():
        space = shutil.get_terminal_size().columns - cell_len(click.unstyle(start))
        if cell_len(detail) > space:  # one line for each frame; a path is never cut
            detail = f"{set_cell_size(detail, space - 1)}…" if space > 10 else ""
    click.echo(start + styled(detail, dim=True))
