"""The client's settings, from the environment and a repository's files, in order of precedence."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from edge.client.checkout import Checkout
from edge.client.setting_files import (
    CONFIG_FILE,
    ENV_FILES,
    PREFIX,
    BadSetting,
    read_config_file,
    read_env_file,
)

ENVIRONMENT = "the environment"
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


def environment_layer(environ: Mapping[str, str], source: str = ENVIRONMENT) -> Layer:
    return _layer(source, {name: environ.get(PREFIX + name.upper()) for name in _CONFIG_KEYS})


def file_layers(checkout: Checkout) -> Iterator[Layer]:
    """A linked worktree falls back on the main one's files, which are often not committed."""
    for root in filter(None, (checkout.root, checkout.main_root())):
        for file_name in ENV_FILES:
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
