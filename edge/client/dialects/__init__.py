"""Each agent's own JSON, one module an agent. `edge.client.hook.contract` says what one holds."""

import functools
import importlib
import sys
from pathlib import Path
from types import ModuleType
from typing import cast

from edge.client.home import Home
from edge.client.hook.contract import Dialect
from edge.client.spellings import CLIENT_NAME

BUILT_IN = {
    "json": "json_line",
    "plain": "plain",
    "deny-once": "deny_once",
    "claude": "claude",
    "codex": "codex",
    "cursor": "cursor",
    "gemini": "gemini",
    "copilot": "copilot",
    "opencode": "opencode",
    "qwen": "qwen",
}
_REQUIRED = ("NOTES_BEFORE_EDIT", "parse", "answer")


class BrokenDialect(ValueError):
    """A user's dialect file cannot be used. The message names the file and the cause."""


def load_dialect(name: str, home: Home) -> Dialect | None:
    """None if there is no dialect of that name. Raises BrokenDialect."""
    if name in BUILT_IN:
        return cast(Dialect, importlib.import_module(f"{__name__}.{BUILT_IN[name]}"))
    if not CLIENT_NAME.fullmatch(name):
        return None
    path = home.path / "hooks" / "dialects" / f"{name}.py"
    try:
        source = path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise BrokenDialect(f"{path} cannot be read: {error.strerror}") from error
    return _run_source(path, source)


# Keyed by the source, so that the warm process sees an edit on its next call.
@functools.lru_cache(maxsize=16)
def _run_source(path: Path, source: bytes) -> Dialect:
    module = ModuleType(f"signalbox_dialect_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # dataclasses look their module up there
    try:
        exec(compile(source, path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise BrokenDialect(f"{path} does not load: {type(error).__name__}: {error}") from error
    if missing := [name for name in _REQUIRED if not hasattr(module, name)]:
        raise BrokenDialect(f"{path} does not define {', '.join(missing)}")
    return cast(Dialect, module)
