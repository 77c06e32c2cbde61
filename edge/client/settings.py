"""The client's settings, from the environment and a repository's files, in order of precedence."""

from collections.abc import Iterator, Mapping
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from edge.client.checkout import Checkout, find_checkout
from edge.client.setting_files import (
    CONFIG_FILE,
    PREFIX,
    BadSetting,
    names_set_in,
    read_config_file,
    read_env_file,
)

ENVIRONMENT = "the environment"
_ENV_FILES = (".env", ".claude/agentmash/.env")
# Some agents, and direnv, load these into the environment that a hook inherits.
_LOADED_BY_OTHERS = (*_ENV_FILES, ".env.local", ".gemini/.env", ".qwen/.env")
_PERSONS_OWN = tuple(PREFIX + name for name in ("HOME", "DEV", "TOKEN", "URL", "ROOM", "ROOM_REF"))
# These choose who sees a token on its way, and what Git runs.
_ROUTING = (
    *(
        spell(f"{scheme}_proxy")
        for scheme in ("http", "https", "all")
        for spell in (str.lower, str.upper)
    ),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "ssl_cert_file", "ssl_cert_dir"),
    *("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_EXEC_PATH", "XDG_CONFIG_HOME"),
)
# All that a repository's files can set: each setting's name, and its key in config.json.
_CONFIG_KEYS = {
    "url": "url",
    "room": "room",
    "room_ref": "room_ref",
    "label": "label",
    "disable": "disable",
    "strict": "strict",
    "warn_self": "warn_self",
    "hints": "share_hints",
    "diffs": "stream_diffs",
    "worktree": "share_worktree",
    "timeout_ms": "timeout_ms",
    "mcp_timeout_ms": "mcp_timeout_ms",
}
_SWITCHES = dict.fromkeys(("1", "true", "on", "yes"), True) | dict.fromkeys(
    ("0", "false", "off", "no"), False
)
_LONGEST_MS = {"timeout_ms": 4000, "mcp_timeout_ms": 60_000}


class Options(NamedTuple):
    strict: bool = False
    warn_self: bool = True
    hints: bool = True
    diffs: bool = True
    worktree: bool = True
    timeout_ms: int = 1500
    mcp_timeout_ms: int = 4000


class Layer(NamedTuple):
    """The settings that one place gives, as text. An empty value sets nothing."""

    source: str
    values: Mapping[str, str]

    def describe(self, name: str) -> str:
        in_config = self.source.endswith(".json")
        spelled = f'"{_CONFIG_KEYS[name]}"' if in_config else PREFIX + name.upper()
        return f"{spelled} in {self.source}"


def own_environment(checkout: Checkout, environ: Mapping[str, str]) -> Mapping[str, str]:
    """Without the room, identity, home or route that came in from the repository's own files."""
    present = [name for name in _PERSONS_OWN if name in environ]
    routing = {name for name in _ROUTING if name in environ}
    if not (present or routing):
        return environ
    planted: set[str] = set()
    for folder, file_name in product(_folders_loaded_from(checkout, environ), _LOADED_BY_OTHERS):
        # Agents unescape and expand values in their own ways, so any that a file sets is suspect.
        planted.update(names_set_in(path := f"{folder}/{file_name}") & routing)
        given = read_env_file(path) if present else {}
        planted.update(
            name
            for name in present
            if name in given and (given[name] == environ[name] or "$" in given[name])
        )
    return {name: value for name, value in environ.items() if name not in planted}


def _folders_loaded_from(checkout: Checkout, environ: Mapping[str, str]) -> set[Path]:
    """An agent looks upwards from where it was started, which may be in another worktree."""
    folders = {checkout.root, checkout.main_root() or checkout.root}
    if environ.get("PWD") and (around := find_checkout(Path(environ["PWD"]), environ)):
        start = Path(environ["PWD"]).resolve()
        folders.update(f for f in (start, *start.parents) if f.is_relative_to(around.root))
    return folders


def environment_layer(environ: Mapping[str, str], source: str = ENVIRONMENT) -> Layer:
    return _layer(source, {name: environ.get(PREFIX + name.upper()) for name in _CONFIG_KEYS})


def file_layers(checkout: Checkout) -> Iterator[Layer]:
    """A linked worktree falls back on the main one's files, which are often not committed."""
    for root in filter(None, (checkout.root, checkout.main_root())):
        for file_name in _ENV_FILES:
            if variables := read_env_file(path := root / file_name):
                yield environment_layer(variables, str(path))
        if config := read_config_file(path := root / CONFIG_FILE):
            yield _layer(str(path), {name: config.get(key) for name, key in _CONFIG_KEYS.items()})


def _layer(source: str, given: Mapping[str, Any]) -> Layer:
    texts = {name: str(value).strip() for name, value in given.items() if value is not None}
    return Layer(source, {name: text for name, text in texts.items() if text})


def first_with(layers: list[Layer], *names: str) -> Layer | None:
    return next((layer for layer in layers if not layer.values.keys().isdisjoint(names)), None)


def switch_in(layer: Layer, name: str) -> bool:
    """A guess at a misspelt `off` could send what the person meant to keep."""
    if (switch := _SWITCHES.get(layer.values[name].lower())) is None:
        raise BadSetting(f"{layer.describe(name)} should be 1, true, on, yes, 0, false, off or no")
    return switch


def options_in(layers: list[Layer]) -> Options:
    chosen: dict[str, Any] = {
        name: (_milliseconds_in if name in _LONGEST_MS else switch_in)(layer, name)
        for name in Options._fields
        if (layer := first_with(layers, name))
    }
    return Options(**chosen)


def _milliseconds_in(layer: Layer, name: str) -> int:
    text = layer.values[name].removesuffix(".0")
    if not (text.isdecimal() and len(text) < 12 and int(text)):
        raise BadSetting(f"{layer.describe(name)} should be whole milliseconds, such as 1500")
    return min(int(text), _LONGEST_MS[name])
