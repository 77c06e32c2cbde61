"""The command group. Only the module of the command that was typed is imported."""

import atexit
import gc
import sys
from collections import UserDict
from importlib import import_module
from typing import Any

import click

from edge.client.lean_imports import load_httpx

_SECTIONS = {
    "On your machine": "login logout whoami init join uninstall doctor agents",
    "In a room": "status watch check claim release token git-hook",
    "In a hosted repository": "repo proposal queue policy events git-credential",
    "For fleets and checks": "agent run task lease provenance job key runner",
    "For admins": "user role room credential audit bootstrap",
    "On the server": "serve systemd backup restore",
    "Started by coding agents": "hook mcp",
}
# A command is in the module of its own name, but for these.
_ELSEWHERE = {
    "join": "init",
    "uninstall": "init",
    "logout": "login",
    "whoami": "login",
    "release": "claim",
}
_MODULES = {
    name: _ELSEWHERE.get(name, name.replace("-", "_"))
    for names in _SECTIONS.values()
    for name in names.split()
}
# The server needs the whole of httpx, and the rest of these none of it.
_NOT_CLIENTS = {"serve", "agents", "git-credential", "git-hook", "restore", "systemd"}
_HELP = ["-h", "--help"]


class _Commands(UserDict[str, Any]):
    def __getitem__(self, name: str) -> Any:
        command = getattr(import_module(f"edge.cli.{self.data[name]}"), name.replace("-", "_"))
        if name == "room":
            command.add_command(import_module("edge.cli.audit").room_audit)
        return command


class _Group(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, names in _SECTIONS.items():
            with formatter.section(heading):
                formatter.write_dl(
                    [(name, self.commands[name].get_short_help_str(120)) for name in names.split()]
                )


@click.group(
    cls=_Group, commands=_Commands(_MODULES), context_settings={"help_option_names": _HELP}
)
@click.version_option(package_name="signalbox-edge")
def signalbox() -> None:
    """Lets a team's coding agents warn each other before they edit the same code."""


def run_as_process() -> None:
    words = sys.argv[1:]
    if words and words[0] in _MODULES.keys() - _NOT_CLIENTS and set(words).isdisjoint(_HELP):
        load_httpx()
    atexit.register(gc.freeze)  # Python's last collection would take a sixth of a command's time
    signalbox(prog_name="signalbox")
