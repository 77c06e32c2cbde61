"""Turns a feed's frame into a line for a terminal."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from edge.common.claim_wording import why_ended
from edge.common.cleaning import scrub_line
from edge.common.hosted_wording import files_of, name_of, place_of, quotes_of
from edge.common.listing import on_branch, paths_in_words
from edge.common.quoting import NAME, PATH, SUMMARY, TASK, quoted, word
from edge.common.shapes import Hosted

Fields = Mapping[str, Any]

_LEASE_ENDINGS = {
    "revoked": ("lost", "an operator ended the lease"),
    "expired": ("lost", "the lease's time ran out"),
    "run_ended": ("released", "its run ended"),
    "run_abandoned": ("lost", "its run went silent"),
}


class Line(NamedTuple):
    who: str
    verb: str
    what: str
    detail: str = ""
    ts: int | None = None  # None if the frame does not say when


def line_for(frame: Fields) -> Line | None:
    """None if the frame says nothing to a person, or is of a kind not known here."""
    match frame["type"]:
        case "event":
            return _event(frame["event"])
        case "claim":
            claim = frame["claim"]
            scope = paths_in_words(claim["paths"]) + on_branch(claim["branch"])
            return Line(_who(claim), "claimed", scope, quoted(claim["task"], TASK))
        case "claim_released":
            return _released(frame["claim"], [frame["claim"]], frame["reason"])
        case "claims_released":
            return _released(frame, frame["claims"], frame["reason"])
        case "resolution":
            made = frame["resolution"]
            outcome = word(made["outcome"], NAME)
            note = f" {quoted(made['note'], TASK)}" if made["note"] else ""
            who = word(made["resolved_by"], NAME)
            return Line(who, "resolved", word(made["file_path"], PATH), outcome + note)
        case "branch_settled":
            branch = word(frame["branch"] or "commits", PATH)
            return Line(_who(frame), "settled", branch, word(frame["state"], NAME))
        case "hosted":
            return _hosted(frame["action"], frame["work"])
        case "gap":
            return Line("-", "gap", "some of what happened meanwhile is no longer stored")
    return None


def _event(event: Fields) -> Line | None:
    who, ts, branch = _who(event), event["ts"], on_branch(event["git_branch"])
    task = quoted(event["task_hint"], TASK) if event["task_hint"] else ""
    match event["event_type"]:
        case "edit":
            verb = "committed" if event["tool"] == "git-commit" else "edited"
            summary = scrub_line(event["change_summary"] or "", SUMMARY)
            path = word(event["file_path"] or "a file", PATH)
            return Line(who, verb, path + branch, f"{summary} {task}".strip(), ts)
        case "prompt":
            return Line(who, "started", (task or "a task") + branch, ts=ts)
        case "session_end":
            is_commit = event["session_id"].startswith("commit-")
            return None if is_commit else Line(who, "ended", "a session", ts=ts)
    return Line(who, "sent", word(event["event_type"], NAME), task, ts)


def _hosted(action: str, work: Hosted) -> Line | None:
    if work["kind"] == "lease":
        verb, why = _LEASE_ENDINGS.get(action, (action, ""))
        what = f"{files_of(work)}, {'exclusive' if work['exclusive'] else 'shared'}"
        return Line(name_of(work["who"]), word(verb, NAME), what, why or _quotes(work))
    if (work["kind"], action) == ("workspace", "proposed"):
        return None  # its proposal's line follows
    what = f"{place_of(work)}: {files_of(work)}"
    return Line(name_of(work["who"]), word(action, NAME), what, _quotes(work))


def _quotes(work: Hosted) -> str:
    return ", ".join(quotes_of(work))


def _released(holder: Fields, claims: list[Fields], reason: str) -> Line:
    paths = paths_in_words([path for claim in claims for path in claim["paths"]])
    return Line(_who(holder), "released", paths, "" if reason == "released" else why_ended(reason))


def _who(fields: Fields) -> str:
    return word(fields["developer"], NAME)
