"""Git's credential protocol, and the settings that make Git ask us."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from urllib.parse import urlsplit

from edge.client import installation
from edge.client.git import run_git
from edge.client.home import server_address

_GIT_SECONDS = 10
_NO_SUCH_SECTION = 128


class SetupFailed(Exception):
    """The message is fit to show to a person."""


def read_request(lines: Iterable[bytes]) -> dict[str, str]:
    texts = (line.decode(errors="replace").removesuffix("\n") for line in lines)
    return dict(text.partition("=")[::2] for text in takewhile(bool, texts))


def is_for(request: Mapping[str, str], server_url: str) -> bool:
    """Whether Git is asking about this very server: scheme, host, port and path."""
    own = urlsplit(server_url)
    asked = f"{request.get('protocol')}://{request.get('host')}"
    origin = f"{own.scheme}://{own.netloc}"
    # Compared as text, since a URL parser forgives things in a host that Git's may not.
    with_port = origin if own.port else f"{origin}:{443 if own.scheme == 'https' else 80}"
    if asked.lower() not in (origin, with_port):
        return False
    if "path" not in request:
        return not own.path
    path = f"/{request['path']}"
    return path.startswith(f"{own.path}/git/") and ".." not in path.split("/")


def set_up(server_url: str, options: Sequence[str], environ: Mapping[str, str]) -> None:
    section = _section(server_url)
    python = installation.python()
    helper = shlex.join([python, "-I", "-m", "edge", "git-credential", "helper", *options])
    # Git runs it again after each success, with nothing for us to do: that needs no Python.
    unless_storing = f'f() {{ [ "$1" = store ] || {helper} "$@"; }}; f'
    # The empty helper puts aside the general ones, which would save a copy of the token.
    _configure(environ, "--replace-all", f"{section}.helper", "")
    _configure(environ, "--add", f"{section}.helper", f"!{unless_storing}")
    _configure(environ, "--replace-all", f"{section}.useHttpPath", "true")


def servers_set_up(environ: Mapping[str, str]) -> list[str]:
    asked = "--get-regexp", r"^credential\..*/git\.helper$", "edge git-credential helper"
    ended = run_git(Path(), environ, ("config", "--global", "--name-only", *asked), _GIT_SECONDS)
    keys = ended.stdout.decode(errors="replace").split() if ended else []
    return [key.removeprefix("credential.").removesuffix("/git.helper") for key in keys]


def remove(server_url: str, environ: Mapping[str, str]) -> None:
    _configure(environ, "--remove-section", _section(server_url), allowed=_NO_SUCH_SECTION)


def _section(server_url: str) -> str:
    return f"credential.{server_address(server_url)}/git"


def _configure(environ: Mapping[str, str], *arguments: str, allowed: int = 0) -> None:
    ended = run_git(Path(), environ, ("config", "--global", *arguments), _GIT_SECONDS)
    if not ended:
        raise SetupFailed("cannot run `git`. Is it installed?")
    if ended.returncode not in (0, allowed):
        raise SetupFailed(f"git config: {ended.stderr.decode(errors='replace').strip()}")
