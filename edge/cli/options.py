"""Options that several commands share, and how their values are read."""

import re
import sys
from pathlib import Path

import click

config_option = click.option(
    "--config",
    type=click.Path(path_type=Path),
    envvar="SIGNALBOX_CONFIG",
    metavar="FILE",
    help="The server's TOML settings file. Also read from SIGNALBOX_CONFIG.",
)
data_option = click.option("--data", metavar="DIR", help="The server's data folder.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
password_stdin_option = click.option(
    "--password-stdin", is_flag=True, help="Read the password from standard input."
)

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def not_empty(_context: click.Context, _parameter: click.Parameter, text: str | None) -> str | None:
    """A callback for where the server reads '', such as an unset variable, as the widest value."""
    if text == "":
        raise click.BadParameter("must not be empty")
    return text


def seconds_in(duration: str, flag: str, *, bare: str) -> int:
    """Reads a duration such as `30m` or `7d`. `bare` is the unit of a plain number."""
    if not (found := re.fullmatch(r"([1-9][0-9]{0,8})\s*([smhd]?)", duration.strip().lower())):
        raise click.BadParameter("expected a duration such as 90m, 12h or 30d", param_hint=flag)
    return int(found[1]) * _SECONDS[found[2] or bare]


def read_password(from_stdin: bool, prompt: str = "Password", *, is_new: bool = False) -> str:
    if not from_stdin:
        return str(click.prompt(prompt, hide_input=True, confirmation_prompt=is_new, err=True))
    try:
        line = sys.stdin.buffer.readline().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise click.ClickException("the password on standard input is not UTF-8") from None
    if not (password := line.rstrip("\r\n")):
        raise click.ClickException(f"expected a line on standard input: {prompt.lower()}")
    return password


def as_subject(name: str) -> str:
    from edge.common.identities import identity_of

    return name if name == "*" else identity_of(name)
