"""Words what `/activity`, `/collisions` and `/resolutions` answer."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from edge.common.claim_wording import claims_section
from edge.common.hosted_wording import hosted_section, name_of
from edge.common.listing import ago, on_branch, page, paths_in_words, quotes, section
from edge.common.paths import match_key, with_ancestors
from edge.common.quoting import NAME, PATH, SYMBOL, word, words
from edge.common.times import SECOND, minutes_between, span_in_words

Answer = Mapping[str, Any]

_GLOB_ONWARDS = re.compile(r"[^/]*[*?\[{].*")
_OUTCOMES = {
    "pr": "a pull request is open",
    "merged": "merged",
    "no_conflict": "no conflict",
    "dismissed": "dismissed",
}


def who_is_working(activity: Answer, *, include_self: bool) -> str:
    now = _ts(activity["now"])
    heard = _shown(activity, "sessions", include_self)
    with_agent = {match_key(one["developer"]) for one in heard if not _is_commit(one)}
    # Each commit is a session of its own, which would list its author again and again.
    sessions = [s for s in heard if not (_is_commit(s) and match_key(s["developer"]) in with_agent)]
    sessions.sort(key=lambda one: one["ended"])

    def describe(session: Answer) -> str:
        ended = "a commit" if _is_commit(session) else "session ended"
        state = ended if session["ended"] else word(session["presence"], NAME)
        files = [file["file_path"] for file in session["files"]]
        did = f"edited {paths_in_words(files)}" if files else "no edits, last heard"
        return (
            f"{_who(activity, session)} ({state}){on_branch(session['git_branch'])}: {did} "
            f"{ago(minutes_between(session['last_ts'], now))}{quotes(session['task_hint'])}"
        )

    nobody = f"{'Nobody' if include_self else 'No teammate'} was heard from {_window(activity)}."
    return page(
        section(f"At work {_window(activity)}", sessions, describe) or nobody,
        claims_section(_shown(activity, "claims", include_self), now),
        _unmerged(activity, _shown(activity, "unmerged", include_self)),
        hosted_section(_hosted(activity, include_self), now),
        _cut_short(activity),
    )


def who_touched(activity: Answer, path: str, *, include_self: bool) -> str:
    """`path` is a file or a folder, and the repository's root if it is empty."""
    now = _ts(activity["now"])
    edits = [
        {**session, **file}
        for session in _shown(activity, "sessions", include_self)
        for file in session["files"]
        if _covers(path, file["file_path"])
    ]
    edits.sort(key=lambda edit: edit["ts"], reverse=True)
    claims = [
        claim
        for claim in _shown(activity, "claims", include_self)
        if any(_covers(path, claimed) or _covers(claimed, path) for claimed in claim["paths"])
    ]
    branches = [
        {**branch, "files": files}
        for branch in _shown(activity, "unmerged", include_self)
        if (files := [file for file in branch["files"] if _covers(path, file["file_path"])])
    ]

    def describe(edit: Answer) -> str:
        return (
            f"{_who(activity, edit)} edited {word(edit['file_path'], PATH)} "
            f"{ago(minutes_between(edit['ts'], now))}{on_branch(edit['git_branch'])}"
            f"{quotes(edit['task_hint'], edit['change_summary'])}"
        )

    place = f"{word(path, PATH) if path else 'the repository'} {_window(activity)}"
    nobody = f"{'Nobody' if include_self else 'No teammate'} reported an edit to {place}."
    return page(
        section(f"Edits to {place}", edits, describe) or nobody,
        claims_section(claims, now),
        _unmerged(activity, branches),
        hosted_section([w for w in _hosted(activity, include_self) if _may_touch(w, path)], now),
        _cut_short(activity),
    )


def contested_files(activity: Answer) -> str:
    now = _ts(activity["now"])

    def describe(hot: Answer) -> str:
        settled = f"; {_resolution(hot['resolution'])}" if "resolution" in hot else ""
        rivals = hot.get("hosted", ())
        also = "".join(
            f"; also in {name_of(one['who'])}'s {'exclusive ' * one['exclusive']}"
            f"{word(one['kind'], NAME)} {word(one['id'], NAME)}"
            for one in rivals[:3]
        )
        editors = [name for name in hot["developers"] if all(name != one["who"] for one in rivals)]
        return (
            f"{word(hot['file_path'], PATH)}: {hot['count']:d} edits by "
            f"{words(editors or hot['developers'], NAME)}, the last "
            f"{ago(minutes_between(_ts(hot['last_touched']), now))}{settled}{also}"
        )

    files = sorted(activity["hot_files"], key=lambda hot: "resolution" in hot)
    heading = f"Files that two or more people edited {_window(activity)}"
    return page(
        section(heading, files, describe) or f"No file had two editors {_window(activity)}.",
        _cut_short(activity),
    )


def own_collisions(answer: Answer, now: int) -> str:
    def describe(collision: Answer) -> str:
        shared = collision["shared_symbols"]
        return (
            word(collision["file_path"], PATH)
            + (f", where you both changed {words(shared, SYMBOL)}" if shared else "")
            + (", against unmerged work" if "kind" in collision else "")
            + ": "
            + ". ".join(
                f"{word(party['developer'], NAME)}{on_branch(party['branch'])}, "
                f"{ago(party['minutes_ago'])}{quotes(party['task_hint'], party['change_summary'])}"
                for party in collision["theirs"][:3]
            )
            + (f", and {more} more" if (more := len(collision["theirs"][3:])) else "")
        )

    heading = f"Files that you edited {_window(answer)}, and a teammate did too"
    if listed := section(heading, answer["collisions"], describe):
        listed += "\nTell your user. Once one is dealt with, record that with mark_resolved."
    hosted = hosted_section(answer.get("hosted", ()), now)
    nothing = f"None of the files that you edited {_window(answer)} has an open collision."
    return page(listed, hosted, "" if listed or hosted else nothing, _cut_short(answer))


def resolution_made(answer: Answer) -> str:
    resolution, settled = answer["resolution"], answer["settled"]
    if settled["with"]:
        effect = f"That settles it between you and {words(settled['with'], NAME)}."
    elif len(settled["between"]) > 1:
        effect = f"That settles it between {words(settled['between'], NAME)}."
    else:
        effect = "No two people had edited that file, so it settles nothing: check the path."
    still = " Others still collide there." if answer["still_open"] else ""
    path = word(resolution["file_path"], PATH)
    return page(f"Recorded {path} as {_resolution(resolution)}. {effect}{still}")


def _resolution(resolution: Answer) -> str:
    outcome = _OUTCOMES.get(resolution["outcome"]) or word(resolution["outcome"], NAME)
    return f"resolved by {word(resolution['resolved_by'], NAME)} ({outcome})"


def _unmerged(activity: Answer, branches: list[Any]) -> str:
    def describe(branch: Answer) -> str:
        files = paths_in_words([file["file_path"] for file in branch["files"]])
        return (
            f"{_who(activity, branch)}{on_branch(branch['branch'])}: {files}, "
            f"{ago(branch['minutes_ago'])}{quotes(branch['task_hint'])}"
        )

    return section("Not merged yet", branches, describe)


def _hosted(activity: Answer, include_self: bool) -> list[Any]:
    return [work for work in activity.get("hosted", ()) if include_self or not work.get("yours")]


def _may_touch(work: Answer, path: str) -> bool:
    if work["kind"] != "lease":
        is_cut_short = work["files"] > len(work["paths"])
        return is_cut_short or any(_covers(path, file) for file in work["paths"])
    folder = _GLOB_ONWARDS.sub("", work["paths"][0]).removeprefix("./").strip("/")
    return _covers(folder, path) or _covers(path, folder)


def _shown(activity: Answer, field: str, include_self: bool) -> list[Any]:
    return [work for work in activity[field] if include_self or not _is_own(activity, work)]


def _is_commit(session: Answer) -> bool:
    return bool(session["session_id"].startswith("commit-"))


def _is_own(activity: Answer, work: Answer) -> bool:
    return match_key(work["developer"]) in activity.get("you", ())


def _who(activity: Answer, work: Answer) -> str:
    return "You" if _is_own(activity, work) else word(work["developer"], NAME)


def _covers(folder: str, path: str) -> bool:
    return not folder or match_key(folder) in with_ancestors(match_key(path))


def _window(answer: Answer) -> str:
    return f"in the last {span_in_words(answer['window_minutes'])}"


def _cut_short(answer: Answer) -> str:
    if answer.get("truncated"):
        return "The room is too busy to list in full, so older work is unknown."
    return ""


def _ts(moment: str) -> int:
    return round(datetime.fromisoformat(moment).timestamp() * SECOND)
