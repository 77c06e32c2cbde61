"""The command group. Only the module of the command that was typed is imported."""

import atexit
import gc
import sys
from collections import UserDict
from importlib import import_module
from typing import Any

import click

from edge.client.lean_imports import load_httpx

# Each command, and the module that defines it under that name.
_MODULES = {
    "agent": "agent",
    "agents": "agents",
    "audit": "audit",
    "backup": "backup",
    "bootstrap": "bootstrap",
    "check": "check",
    "claim": "claim",
    "credential": "credential",
    "doctor": "doctor",
    "events": "events",
    "git-credential": "git_credential",
    "git-hook": "git_hook",
    "hook": "hook",
    "init": "init",
    "job": "job",
    "join": "init",
    "key": "key",
    "lease": "lease",
    "login": "login",
    "logout": "login",
    "mcp": "mcp",
    "policy": "policy",
    "proposal": "proposal",
    "provenance": "provenance",
    "queue": "queue",
    "release": "claim",
    "repo": "repo",
    "restore": "restore",
    "role": "role",
    "room": "room",
    "run": "run",
    "runner": "runner",
    "serve": "serve",
    "status": "status",
    "systemd": "systemd",
    "task": "task",
    "token": "token",
    "uninstall": "init",
    "user": "user",
    "watch": "watch",
    "whoami": "login",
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


@click.group(commands=_Commands(_MODULES), context_settings={"help_option_names": _HELP})
@click.version_option(package_name="signalbox-edge")
def signalbox() -> None:
    """Lets a team's coding agents warn each other before they edit the same code."""


def run_as_process() -> None:
    words = sys.argv[1:]
    if words and words[0] in _MODULES.keys() - _NOT_CLIENTS and set(words).isdisjoint(_HELP):
        load_httpx()
    atexit.register(gc.freeze)  # Python's last collection would take a sixth of a command's time
    signalbox(prog_name="signalbox")
