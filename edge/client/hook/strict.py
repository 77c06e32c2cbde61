"""Strict mode: an edit waits until the agent has written down why it should go ahead."""

import hashlib
import os
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from edge.client.hook.scene import Scene
from edge.common import strict_wording as wording
from edge.common.cleaning import scrub_line
from edge.common.identities import AGENT
from edge.common.levels import Intent, blocks_in_strict_mode, leases_that_block
from edge.common.shapes import Check
from edge.common.times import MINUTE

_HOLDS = 10 * MINUTE
_OWN_WORDS = 3
_REMEMBERED = 200
_READ_BYTES = 64 * 1024
_LONGEST_REASON = 500
_WORD = re.compile(r"\w+")
# Scripts that put no spaces between words: each character counts as one.
_UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")


class _Obstacle(NamedTuple):
    who: str
    path: str
    since: str
    place: str  # a branch, or a lease's id
    symbols: Sequence[str] = ()


def demand(scene: Scene, facts: dict[str, Any], intent: Intent, check: Check) -> str | None:
    """What the agent must do before this edit, or None if it has done it."""
    obstacles = _obstacles(intent, check)
    token = _token(intent, obstacles)
    accepted: list[dict[str, Any]] = facts.setdefault("accepted", [])
    if any(ack["token"] == token and ack["ts"] > scene.now - _HOLDS for ack in accepted):
        return None

    file = _reasons_file(scene, facts)
    fault = None
    if (reason := _last_reason(file, token)) is not None:
        fault = _fault(reason, token, _details(intent, obstacles), accepted)
        if not fault:
            ack = {"token": token, "reason": reason, "ts": scene.now}
            facts["accepted"] = [*accepted[-_REMEMBERED:], ack]
            overrides = facts.setdefault("overrides", {})
            overrides[intent.file_path] = wording.override(obstacles[0].who, reason)
            return None
    return wording.denial(token, file.as_posix(), fault)


def remove_reasons_file(facts: dict[str, Any]) -> None:
    if path := facts.pop("reasons_file", None):
        Path(path).unlink(missing_ok=True)


def _obstacles(intent: Intent, check: Check) -> list[_Obstacle]:
    return [
        _Obstacle(
            one["developer"],
            one["file_path"],
            one["last_touched"],
            one["branch"] or "",
            one["symbols"],
        )
        for one in filter(blocks_in_strict_mode, check["holders"])
    ] + [
        _Obstacle(lease["who"], intent.file_path, lease["last_touched"], lease["id"])
        for lease in leases_that_block(check.get("hosted", []))
    ]


def _token(intent: Intent, obstacles: Sequence[_Obstacle]) -> str:
    """A teammate's next write, or a new lease, makes a new one."""
    writes = sorted(obstacle[:4] for obstacle in obstacles)
    return "ack_" + hashlib.sha256(ascii((intent.file_path, writes)).encode()).hexdigest()[:12]


def _reasons_file(scene: Scene, facts: dict[str, Any]) -> Path:
    """In the temporary folder, since a sandboxed agent may write there and not in the home."""
    known = facts.get("reasons_file")
    if not known or not _is_own_file(Path(known)):
        folder = scene.environ.get("TMPDIR")
        descriptor, facts["reasons_file"] = tempfile.mkstemp(
            ".txt", "agentmash-ack-", folder if folder and Path(folder).is_dir() else None
        )
        os.close(descriptor)
    return Path(facts["reasons_file"])


def _is_own_file(path: Path) -> bool:
    return path.is_file() and (not hasattr(os, "geteuid") or path.lstat().st_uid == os.geteuid())


def _last_reason(file: Path, token: str) -> str | None:
    with file.open("rb") as stream:
        stream.seek(max(0, file.stat().st_size - _READ_BYTES))
        written = stream.read(_READ_BYTES).decode(errors="replace")
    reasons = re.findall(rf"{token}\b[: \t]*(.*)", written)
    return scrub_line(reasons[-1], _LONGEST_REASON) if reasons else None


def _details(intent: Intent, obstacles: Sequence[_Obstacle]) -> set[str]:
    details = {PurePosixPath(intent.file_path).name}
    for obstacle in obstacles:
        path = PurePosixPath(obstacle.path)
        details |= {obstacle.who, obstacle.who.removeprefix(AGENT).partition("@")[0], path.name}
        details |= {path.stem, obstacle.place, *obstacle.symbols}
    return {detail.casefold() for detail in details if detail}


def _fault(
    reason: str, token: str, details: set[str], accepted: list[dict[str, Any]]
) -> str | None:
    if len(reason) < wording.SHORTEST_REASON:
        return wording.TOO_SHORT
    named = "|".join(map(re.escape, details))
    if not re.search(rf"(?<![a-z0-9])(?:{named})(?![a-z0-9])", reason.casefold()):
        return wording.NO_DETAIL
    words = _words(reason)
    if len(words - _words(" ".join([*details, wording.denial("", "", None)]))) < _OWN_WORDS:
        return wording.NO_OWN_WORDS
    for ack in accepted:
        if _words(ack["reason"]) == words:
            return wording.LAPSED if ack["token"] == token else wording.REPEATED
    return None


def _words(text: str) -> set[str]:
    return set(_WORD.findall(_UNSPACED.sub(r" \g<0> ", text.casefold())))
