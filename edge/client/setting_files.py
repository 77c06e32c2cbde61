"""Reads the two kinds of settings file that a repository may hold: `.env` and `config.json`."""

import io
import json
import re
import stat
from collections.abc import Callable, Mapping, Set
from functools import lru_cache
from pathlib import Path
from typing import Any

from edge.client.stamps import Stamp, stamp_of

PREFIX = "AGENTMASH_"
CONFIG_FILE = ".claude/agentmash/config.json"
ENV_FILES = (".env", ".claude/agentmash/.env")
_LARGEST = 1024 * 1024
_ASSIGNED = re.compile(r"(?m)^[ \t]*+(?:export[ \t]++)?([\w.-]++)[ \t]*+[=:]")
_OUR_LINE = re.compile(rf"(?im)^[ \t]*(?:export[ \t]+|set[ \t]+|\$env:)?{PREFIX}.*")


class NoRoom(Exception):
    """There is no room to call. The message says why, and how to mend it."""


class LookupFailed(NoRoom):
    """The server was asked for the room, and did not say whether there is one."""


class BadSetting(NoRoom):
    """Someone meant there to be a room, and a setting is in the way."""


def read_env_file(path: str | Path) -> Mapping[str, str]:
    """The file's `AGENTMASH_` variables. `$NAME` is never expanded."""
    return _read(path, _parse_env)


def names_set_in(path: str | Path) -> Set[str]:
    """Every variable that a `.env` file assigns, ours or not."""
    return _read(path, _parse_names).keys()


def read_config_file(path: str | Path) -> Mapping[str, Any]:
    return _read(path, _parse_config)


_Parser = Callable[[Path, str], Mapping[str, Any]]


def _read(path: str | Path, parse: _Parser) -> Mapping[str, Any]:
    return _read_as_of(path, parse, stamp) if (stamp := stamp_of(path)) else {}


@lru_cache(maxsize=256)
def _read_as_of(name: str | Path, parse: _Parser, _stamp: Stamp) -> Mapping[str, Any]:
    path = Path(name)
    try:
        status = path.stat()
        # `.env` is often a virtual environment, or a password manager's pipe.
        if not stat.S_ISREG(status.st_mode):
            return {}
        if status.st_size > _LARGEST:
            raise BadSetting(f"{path} is over 1 MiB, which is too large for a settings file")
        content = path.read_bytes()
    except OSError as error:
        raise BadSetting(f"cannot read {path}: {error.strerror}") from None
    text = content.decode(json.detect_encoding(content), errors="replace")
    return parse(path, io.StringIO(text, newline=None).read())


def _parse_env(path: Path, text: str) -> dict[str, str]:
    """Only our own lines are parsed: the rest is the application's, in whatever syntax it likes."""
    variables = {}
    for line in _OUR_LINE.finditer(text):
        from dotenv.parser import parse_stream

        binding = next(parse_stream(io.StringIO(line[0])))
        name = binding.key or ""
        if binding.value is None or not re.fullmatch(rf"{PREFIX}[A-Z0-9_]+", name):
            number = text.count("\n", 0, line.start()) + 1
            raise BadSetting(f"line {number} of {path} should look like {PREFIX}NAME=value")
        variables[name] = binding.value
    return variables


def _parse_names(_path: Path, text: str) -> dict[str, None]:
    return dict.fromkeys(_ASSIGNED.findall(text))


def _parse_config(path: Path, text: str) -> dict[str, Any]:
    try:
        config = json.loads(text) if text.strip() else {}
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise BadSetting(f"{path} is not valid JSON at {where}: {error.msg}") from None
    except (ValueError, RecursionError):
        config = None
    if not isinstance(config, dict):
        raise BadSetting(f'{path} should hold one JSON object, with "url" and "room"')
    return config
