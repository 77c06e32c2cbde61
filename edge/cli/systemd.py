"""`signalbox systemd`."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

import click

from edge.cli.options import json_option
from edge.cli.output import print_answer

if TYPE_CHECKING:
    from config.host_files import HostFile

_FIRST_STEPS = """
Then, as root:
  systemd-sysusers
  systemctl daemon-reload
  systemctl enable --now signalbox.service signalbox-backup.timer
  signalbox user add NAME --admin"""
_UPGRADE_STEPS = """
If Signalbox is running, then, as root:
  systemctl daemon-reload
  systemctl try-restart signalbox signalbox-runner signalbox-queue"""
# The units have these hidden or private, so nothing in them could be started.
_OUT_OF_SIGHT = ("/home", "/root", "/run/user", "/tmp", "/var/tmp")


def _program(_context: click.Context, _option: click.Parameter, path: str) -> str:
    if not re.fullmatch(r"/[\w./+-]+", path):  # a unit file gives the others a meaning
        raise click.BadParameter("expected an absolute path of letters, digits and . _ + -")
    if hidden := next(filter(Path(path).is_relative_to, _OUT_OF_SIGHT), None):
        raise click.BadParameter(f"the services cannot see {hidden}. Use /usr/local or /opt")
    return path


@click.group()
def systemd() -> None:
    """Set this host up to run Signalbox as a service."""


@systemd.command()
@click.option(
    "--program",
    default="/usr/local/bin/signalbox",
    show_default=True,
    callback=_program,
    metavar="FILE",
    help="The signalbox command that the units start.",
)
@click.option(
    "--root",
    type=click.Path(file_okay=False, path_type=Path),
    default="/",
    metavar="DIR",
    help="Write below this folder, to read the files first or to build an image.",
)
@click.option("--overwrite", is_flag=True, help="Replace units that differ from this release's.")
@json_option
def install(program: str, root: Path, overwrite: bool, as_json: bool) -> None:
    """Write the units, and starting settings in /etc/signalbox.

    Settings and secrets that exist are never changed. Nothing is started.
    """
    from config.host_files import host_files

    placed = {root.absolute() / file.path.relative_to("/"): file for file in host_files(program)}
    os.umask(0o022)  # the services' users must be able to enter the folders
    try:
        outcomes = {path: _outcome(path, file) for path, file in placed.items()}
        differing = [str(path) for path, outcome in outcomes.items() if outcome == "replaced"]
        if differing and not overwrite:
            raise click.ClickException(
                "\n  ".join(["these differ from this release's:", *differing])
                + "\nNothing was written. Add --overwrite to replace them"
            )
        for path, outcome in outcomes.items():
            if outcome in ("written", "replaced"):
                _write(path, placed[path])
    except OSError as error:
        advice = ". Run this with sudo" if isinstance(error, PermissionError) else ""
        raise click.ClickException(f"{error.filename}: {error.strerror}{advice}") from None

    if as_json:
        print_answer({"files": {str(path): outcomes[path] for path in outcomes}}, as_json, "")
        return
    for path, outcome in outcomes.items():
        click.echo(f"{outcome:<10}{path}")
    if not (root / program.lstrip("/")).exists():
        click.echo(f"\nThe units start {program}: put it there, or name another with --program.")
    is_first = all(outcomes[path] == "written" for path in placed if path.suffix == ".service")
    click.echo(_FIRST_STEPS if is_first else _UPGRADE_STEPS)


def _outcome(path: Path, file: "HostFile") -> str:
    if not path.exists():
        return "written"
    if path.is_char_device():  # `systemctl mask` links a unit to /dev/null
        return "masked"
    if file.is_operators:
        return "kept"
    return "current" if path.read_bytes() == file.text.encode() else "replaced"


def _write(path: Path, file: "HostFile") -> None:
    from edge.common.files import replace_file

    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        replace_file(path, file.text.encode(), file.mode)
    except OSError as error:  # it would name the draft
        raise OSError(error.errno, error.strerror, str(path)) from None
