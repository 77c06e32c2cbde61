"""Asks Git which files are ignored, and keeps each answer while the rules behind it stand."""

import os
import time
from collections.abc import Mapping
from pathlib import Path

from edge.client.git import Meanwhile, run_git
from edge.client.git_config import read_git_config
from edge.client.stamps import Stamp, stamp_of
from edge.common.paths import directory_of, with_ancestors

_Rules = tuple[tuple[Stamp, ...], str]

_KEEP_PATHS = 4096
_SECOND_NS = 10**9
# A file written again within one tick of its file system's clock may keep its stamp.
_FINE_TICK_NS, _COARSE_TICK_NS = _SECOND_NS // 50, 2 * _SECOND_NS

_fits_no_pattern: dict[tuple[Path, str], _Rules] = {}


def fitting_a_pattern(
    root: Path,
    common_dir: Path,
    environ: Mapping[str, str],
    paths: list[str],
    timeout: float,
    meanwhile: Meanwhile = None,
) -> set[str] | None:
    """Those of `paths` that an ignore pattern covers, or might. None if Git cannot say."""
    rules = {path: _rules_for(root, common_dir, environ, path) for path in paths}
    unknown = [p for p in paths if not rules[p] or _fits_no_pattern.get((root, p)) != rules[p]]
    if not unknown:
        return set()
    # Git would refuse the whole question over one such path.
    beyond_links = {path for path in unknown if _is_beyond_a_link(root, path)}
    # `./` keeps a leading colon from being read as pathspec magic.
    asked = b"".join(b"./%s\0" % os.fsencode(path) for path in unknown if path not in beyond_links)
    question = ("check-ignore", "--no-index", "--stdin", "-z")
    ended = run_git(root, environ, question, timeout, asked, meanwhile)
    if not ended or ended.returncode not in (0, 1):
        return None
    fitting = {path.removeprefix("./") for path in os.fsdecode(ended.stdout).split("\0")[:-1]}
    fitting |= beyond_links
    if len(_fits_no_pattern) > _KEEP_PATHS:
        _fits_no_pattern.clear()
    for path in unknown:
        if path not in fitting and (standing := rules[path]):
            _fits_no_pattern[root, path] = standing
    return fitting


def _is_beyond_a_link(root: Path, path: str) -> bool:
    folders = with_ancestors(directory_of(path))
    return any(os.path.islink(f"{root}/{folder}") for folder in folders)  # noqa: PTH114 (never raises)


def _rules_for(
    root: Path, common_dir: Path, environ: Mapping[str, str], path: str
) -> _Rules | None:
    """The state of all that decides the path's answer. None if a change might not show in it."""
    config, home = read_git_config(root, common_dir, environ), environ.get("HOME", "")
    usual = f"{environ.get('XDG_CONFIG_HOME') or f'{home}/.config'}/git/ignore"
    own = config.get("core.excludesfile", [usual])[-1]
    own = home + own[1:] if own.startswith("~/") else own
    if not (config and own.startswith("/")):
        return None
    folders = ("", *with_ancestors(directory_of(path)))
    files = (own, f"{common_dir}/info/exclude", *(f"{root}/{f}/.gitignore" for f in folders))
    stamps = tuple(map(stamp_of, files))
    if any(stamp and _is_fresh(stamp[-1]) for stamp in stamps):
        return None
    return stamps, config.get("core.ignorecase", [""])[-1]


def _is_fresh(changed_ns: int) -> bool:
    tick = _FINE_TICK_NS if changed_ns % _SECOND_NS else _COARSE_TICK_NS
    return time.time_ns() - changed_ns < tick
