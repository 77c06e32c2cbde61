"""Builds the settings from TOML files, the environment and flags, in rising precedence."""

import difflib
import os
import tomllib
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from config.settings import Settings

# Where `signalbox systemd install` puts the settings.
SYSTEM_CONFIG = Path("/etc/signalbox/signalbox.toml")
SECRETS = "secrets.toml"

_PREFIX = "SIGNALBOX_"
_FLAGS = {"--bind": "server.bind", "--data": "server.data_dir"}
_PATH_KEYS = ("data_dir", "certificate", "key", "ca_file")
# These have names of their own too, which SIGNALBOX_<SECTION>__<KEY> overrides.
_OTHER_VARIABLES = {
    "SIGNALBOX_BOOTSTRAP_TOKEN": "accounts.bootstrap_token",
    "AGENTMASH_WINDOW_MIN": "rooms.window_minutes",
    "AGENTMASH_SCOPE": "rooms.scope",
    "AGENTMASH_MEMORY_DAYS": "rooms.memory_days",
    "AGENTMASH_PUSH_ACCESS_DAYS": "accounts.reauth_days",
}


class SettingsError(Exception):
    """The settings cannot be used. The message names each bad key and where it was set."""


class _Entry(NamedTuple):
    key: str
    value: object
    source: str


def setting_keys() -> list[str]:
    """Every `section.key` that can be set."""
    return [f"{name}.{key}" for name, section in Settings() for key in type(section).model_fields]


def load_settings(
    file: Path | None,
    environ: Mapping[str, str],
    flags: Mapping[str, object],
    only: Collection[str] = (),
) -> Settings:
    """`flags` maps a flag such as `--bind` to its value, or to None when it was not given.

    With `only`, all other keys keep their defaults, and secrets out of reach are passed over: a
    command that looks for the server must not fail on what the server alone needs.
    """
    secrets = _secrets_file(file, environ)
    if secrets and only and not os.access(secrets, os.R_OK):
        secrets = None
    in_files = (entry for path in (file, secrets) if path for entry in _file_entries(path))
    entries = [
        *(_beside(file, entry) if file else entry for entry in in_files),
        *_environment_entries(environ),
        *(_Entry(_FLAGS[flag], value, flag) for flag, value in flags.items() if value is not None),
    ]
    if only:
        entries = [entry for entry in entries if entry.key in only]
    known = setting_keys()
    if unknown := [_describe_unknown(entry, known) for entry in entries if entry.key not in known]:
        raise SettingsError("\n".join(unknown))

    sections: dict[str, dict[str, object]] = {}
    for entry in entries:
        section, key = entry.key.split(".")
        sections.setdefault(section, {})[key] = entry.value
    try:
        return Settings.model_validate(sections)
    except ValidationError as error:
        sources = {entry.key: entry.source for entry in entries}
        raise SettingsError("\n".join(_describe_bad_values(error, sources))) from None


def _secrets_file(file: Path | None, environ: Mapping[str, str]) -> Path | None:
    """systemd's copy comes first, since the original is closed to the service's user."""
    folders = (environ.get("CREDENTIALS_DIRECTORY"), file and file.parent)
    candidates = (Path(folder, SECRETS) for folder in folders if folder)
    return next(filter(os.path.exists, candidates), None)


def _file_entries(file: Path) -> Iterator[_Entry]:
    try:
        document: dict[str, Any] = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise SettingsError(f"cannot read {file}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise SettingsError(f"{file} is not UTF-8 text; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f"{file} is not valid TOML: {error}") from None
    for name, section in document.items():
        if isinstance(section, dict) and (section or name in Settings.model_fields):
            yield from (_Entry(f"{name}.{key}", value, str(file)) for key, value in section.items())
        else:
            yield _Entry(name, section, str(file))


def _beside(file: Path, entry: _Entry) -> _Entry:
    """A relative path must mean the same to systemd, which starts in /, and to each command."""
    is_path = entry.key.partition(".")[2] in _PATH_KEYS and isinstance(entry.value, str)
    if is_path and (path := str(entry.value).strip()) and not path.startswith("~"):
        return entry._replace(value=str(file.absolute().parent / path))
    return entry


def _environment_entries(environ: Mapping[str, str]) -> Iterator[_Entry]:
    for name, key in _OTHER_VARIABLES.items():
        if environ.get(name):
            yield _Entry(key, environ[name], name)
    for name, value in environ.items():
        key = name.removeprefix(_PREFIX).lower().replace("__", ".")
        # SIGNALBOX_URL and its like belong to commands; SIGNALBOX_LIMITS_BURST is a typo.
        meant_as_setting = "." in key or key.split("_")[0] in Settings.model_fields
        if name.startswith(_PREFIX) and meant_as_setting:
            yield _Entry(key, value, name)


def _describe_unknown(entry: _Entry, known: list[str]) -> str:
    misplaced = [key for key in known if key.split(".")[1] == entry.key.split(".")[-1]]
    guesses = misplaced or difflib.get_close_matches(entry.key, known)
    hint = f"; did you mean {guesses[0]}?" if guesses else ""
    return f"unknown setting {entry.key} (from {entry.source}){hint}"


def _describe_bad_values(error: ValidationError, sources: Mapping[str, str]) -> Iterator[str]:
    # The value itself is left out, since it may be a secret and this goes to the log.
    for problem in error.errors():
        key = ".".join(map(str, problem["loc"][:2]))
        origin = f" (from {sources[key]})" if key in sources else ""
        reason = problem["msg"].removeprefix("Value error, ")
        yield f"bad value for {key}{origin}: {reason}" if key else reason
