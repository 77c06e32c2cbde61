"""Takes out of an environment what a clone's own files may have put in it."""

from collections.abc import Iterable, Mapping, Set
from itertools import product
from pathlib import Path

from edge.client.setting_files import ENV_FILES, PREFIX, names_set_in, read_env_file

# Some agents, and direnv, load these into the environment that a hook inherits.
_LOADED_BY_OTHERS = (*ENV_FILES, ".env.local", ".gemini/.env", ".qwen/.env")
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


def without_planted(environ: Mapping[str, str], folders: Iterable[Path]) -> Mapping[str, str]:
    """`folders` is read only if a variable is in doubt. Raises BadSetting for a faulty file."""
    present = [name for name in _PERSONS_OWN if name in environ]
    routing = {name for name in _ROUTING if name in environ}
    if not (present or routing):
        return environ
    planted: set[str] = set()
    for folder, file_name in product(folders, _LOADED_BY_OTHERS):
        # Agents unescape and expand values in their own ways, so any that a file sets is suspect.
        planted.update(names_set_in(path := f"{folder}/{file_name}") & routing)
        given = read_env_file(path) if present else {}
        planted.update(
            name
            for name in present
            if name in given and (given[name] == environ[name] or "$" in given[name])
        )
    return _without(environ, planted)


def without_any_in_doubt(environ: Mapping[str, str]) -> Mapping[str, str]:
    """For when the files cannot be read."""
    return _without(environ, {*_PERSONS_OWN, *_ROUTING})


def _without(environ: Mapping[str, str], names: Set[str]) -> Mapping[str, str]:
    return {name: value for name, value in environ.items() if name not in names}
