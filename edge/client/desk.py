"""What a person or an agent asks of a checkout's room: checks, claims and releases."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from edge.client.checkout import Checkout, find_checkout
from edge.client.http import CallFailed
from edge.client.own_history import drop_work_in_history
from edge.client.room_link import NoRoom, RoomLink, find_room
from edge.common.advice import advise
from edge.common.cleaning import scrub
from edge.common.levels import Intent
from edge.common.quoting import PATH, word
from edge.common.shapes import Check, Claim
from edge.common.times import SECOND, now_ms, span_in_words

_TASK_LENGTH = 500
_ALWAYS_HAS = {
    "/activity": "sessions",
    "/check": "holders",
    "/claims": "claims",
    "/collisions": "collisions",
    "/room": "room_ref",
}


class BadPath(Exception):
    """The path cannot be sent to the room. The message says why."""


class Releases(NamedTuple):
    answers: list[dict[str, Any]]
    still_held: list[Claim]


def ours(answer: Any, field: str, url: str) -> Any:
    """Another program at the address may answer 200 too, and that must not read as all clear."""
    if isinstance(answer, dict) and field in answer:
        return answer
    raise CallFailed(f"{url} did not answer as Signalbox does")


def checkout_at(folder: Path, environ: Mapping[str, str]) -> Checkout:
    if checkout := find_checkout(folder, environ):
        return checkout
    raise NoRoom(f"{folder} is not in a Git checkout. Change to one first")


class Desk:
    """Relative paths start from `cwd`. Calls raise `CallFailed`."""

    def __init__(self, link: RoomLink, cwd: Path, session_id: str) -> None:
        self.checkout, self.link, self.cwd, self.session_id = link.checkout, link, cwd, session_id

    @classmethod
    def open(cls, cwd: Path, environ: Mapping[str, str], session_id: str | None = None) -> "Desk":
        """Raises `NoRoom`. Without a session, all of a checkout's commands share one."""
        link = find_room(checkout_at(cwd, environ), environ, use_global=True, fresh=True)
        return cls(link, cwd, session_id or f"cli-{link.checkout_id}")

    def read(self, path: str, /, **query: object) -> Any:
        return self._call("GET", path, query)

    def write(self, path: str, /, **body: object) -> Any:
        return self._call("POST", path, {"session_id": self.session_id, **body})

    def path_in_repository(self, typed: str) -> str:
        """Empty for the root itself."""
        spelled = typed.strip().replace("\\", "/")
        if "\0" not in spelled and Path(os.path.realpath(self.cwd / spelled)) == self.checkout.root:
            return ""
        if spelled.startswith("~/") or not (path := self.checkout.relative(spelled, self.cwd)):
            raise BadPath(
                f"{word(typed, PATH)} is not a path of the repository {self.checkout.root}"
            )
        return path

    def check(self, typed: str, symbols: Sequence[str] = ()) -> Check:
        """The server's answer, with the `advice` that a hook would give."""
        from edge.client.changes.edits import intent_of, read_text
        from edge.client.hook.contract import FileChange

        [path] = self.sendable([typed])
        if (self.checkout.root / path).is_dir():
            raise BadPath(f"{word(path, PATH)} is a folder. Name a file")
        names = intent_of(FileChange(path), read_text(self.checkout.root / path))
        intent = Intent(path, self.checkout.branch(), self.link.checkout_id)
        answer: Check = self.read(
            "/check",
            **intent._asdict(),
            symbols=",".join(symbols or names.symbols),
            imports=",".join(names.imports),
            memory=1,
            hosted=1,
        )
        drop_work_in_history(self.checkout, intent, answer)
        answer["advice"] = advise(answer, intent, now_ms())
        return answer

    def claim(
        self,
        task: str,
        paths: Sequence[str],
        symbols: Sequence[str],
        ttl_minutes: int | None,
        until_merged: bool,
    ) -> Any:
        return self.write(
            "/claims",
            task=scrub(task, _TASK_LENGTH),
            paths=self.sendable(paths),
            symbols=list(symbols),
            ttl_minutes=ttl_minutes,
            branch=self.checkout.branch(),
            until="merged" if until_merged else None,
        )

    def release(
        self, claim_ids: Sequence[str], paths: Sequence[str], *, every_session: bool = False
    ) -> Releases:
        """Whole claims, by id or by a path that they overlap. With neither, this session's."""
        held = {claim["id"]: claim for claim in self._own_claims()}
        chosen = list(claim_ids)
        for path in self.sendable(paths):
            overlapping = self._own_claims(path=path)
            # The developer's other agents may be working there under claims of their own.
            preferred = overlapping if every_session else self._of_session(overlapping)
            chosen += [claim["id"] for claim in preferred or overlapping]
        if not (claim_ids or paths):
            claims = list(held.values())
            chosen = [one["id"] for one in (claims if every_session else self._of_session(claims))]
        answers = [
            self.write("/claims/release", claim_id=claim_id)
            | {"claim_id": claim_id, "claim": held.pop(claim_id, None)}
            for claim_id in dict.fromkeys(chosen)
        ]
        return Releases(answers, list(held.values()))

    def _own_claims(self, **query: str) -> list[Claim]:
        return [claim for claim in self.read("/claims", **query)["claims"] if claim.get("yours")]

    def _of_session(self, claims: list[Claim]) -> list[Claim]:
        return [claim for claim in claims if claim["session_id"] == self.session_id]

    def sendable(self, typed: Sequence[str]) -> list[str]:
        paths = [self.path_in_repository(one) for one in typed]
        if "" in paths:
            raise BadPath("that is the whole repository. Name a file or a folder in it")
        if ignored := sorted(set(paths) - set(self.checkout.sendable(paths))):
            raise BadPath(f"Git ignores {word(ignored[0], PATH)}, so the room is never told of it")
        return paths

    def _call(self, method: str, path: str, fields: Mapping[str, Any]) -> Any:
        answer = self.link.call(
            method,
            path,
            timeout=self.link.options.mcp_timeout_ms / SECOND,
            # Someone is waiting for this very answer, so a hook's earlier timeout is no reason.
            ignore_backoff=True,
            developer=self.link.developer,
            **fields,
        )
        return ours(answer, "ok" if method == "POST" else _ALWAYS_HAS[path], self.link.url)


def check_in_words(typed: str, check: Check) -> str:
    if advice := check["advice"]:
        return advice["text"]
    return (
        f"No teammate has edited {word(typed, PATH)} in the last "
        f"{span_in_words(check['window_minutes'])}, claimed it, or has unmerged work in it."
    )
