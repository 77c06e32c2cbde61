"""Words the advice that an agent reads before an edit: what happened, then what to do."""

import re
from collections.abc import Sequence

from edge.common.advice_parts import ONLY_ADD, REPORT, also, part
from edge.common.git_ids import ABBREVIATED_ID
from edge.common.hosted_wording import hosted_parts, landed_part
from edge.common.levels import (
    SEVERITY,
    Intent,
    blocks_in_strict_mode,
    in_same_file,
    leases_that_block,
    level_of,
    most_urgent_first,
    shares_symbols,
    tree_of,
)
from edge.common.listing import ago
from edge.common.quoting import BRANCH, NAME, PATH, SYMBOL, their_words, word, words
from edge.common.shapes import Advice, AdvicePart, Check, Claim, Holder, Level, Unmerged, Work
from edge.common.times import minutes_between, span_in_words

# The forms in which clients summarise a removed file.
_SUMMARY_START = r"(?:commit [0-9a-f]+ · )?"
_DELETED = re.compile(_SUMMARY_START + r"deleted(?:\Z|,| by | \[)")
_MOVED = re.compile(_SUMMARY_START + r"moved to (.+?)(?:, in a patch| \[overrode|\Z)")


def advise(check: Check, intent: Intent, now: int, *, hints: bool = True) -> Advice | None:
    """None when there is nothing to say. Without `hints`, teammates' tasks are left out."""
    holders = [holder for holder in check["holders"] if "kind" not in holder]
    unmerged: list[Holder | Unmerged] = [
        *(holder for holder in check["holders"] if "kind" in holder),
        *check.get("unmerged", ()),
    ]
    parts = []
    if holders:
        parts.append(_holders_part(most_urgent_first(holders, intent), intent, hints))
    if unmerged:
        parts.append(_unmerged_part(unmerged, hints))
    if check["claims"]:
        parts.append(_claims_part(check["claims"], now, hints))
    is_blocked = any(map(blocks_in_strict_mode, holders))
    if hosted := check.get("hosted"):
        parts += hosted_parts(hosted, intent.file_path, now, hints)
        is_blocked = is_blocked or bool(leases_that_block(hosted))
    if landed := check.get("landed"):
        parts.append(landed_part(landed, hints))
    if not parts:
        return None
    loudest = max(parts, key=lambda one: SEVERITY[one["level"]])
    return {
        "level": loudest["level"],
        "severity": SEVERITY[loudest["level"]],
        "developer": loudest["developer"],
        "file": intent.file_path,
        "text": "\n\n".join(one["text"] for one in parts),
        "parts": parts,
        "strict_block": is_blocked,
    }


def _holders_part(holders: list[Holder], intent: Intent, hints: bool) -> AdvicePart:
    holder = holders[0]
    level = level_of(holder, intent)
    return part(
        level,
        holder["developer"],
        f"{_agent(holder)} edited {word(holder['file_path'], PATH)} {_ago(holder)}"
        f"{_where(holder, intent)}.",
        _shared_names(holder, intent),
        their_words(holder["task_hint"] if hints else None, holder["change_summary"]),
        _removal(holder, intent) or _next_step(holder, intent, level),
        also([_in_brief(other, intent, holder) for other in holders[1:]], "Also editing"),
    )


def _in_brief(holder: Holder, intent: Intent, described: Holder) -> str:
    place = ""
    if not (in_same_file(holder, intent) and in_same_file(described, intent)):
        names = f"{words(holder['symbols'], SYMBOL)} in " if holder["symbols"] else ""
        place = f"{names}{word(holder['file_path'], PATH)}, "
    return f"{_name(holder)} ({place}{_ago(holder)})"


def _where(holder: Holder, intent: Intent) -> str:
    theirs, mine = holder["branch"], intent.branch
    if theirs and mine and theirs != mine:
        return f" on {word(theirs, BRANCH)}; you are on {word(mine, BRANCH)}"
    branch = f" on {word(theirs, BRANCH)}" if theirs else ""
    match tree_of(holder, intent):
        case "same":
            return f"{branch}, in your working tree"
        case "other":
            return f"{branch}, in another checkout"
        case _:
            return f"{branch}, your branch too" if theirs and mine else branch


def _shared_names(holder: Holder, intent: Intent) -> str:
    if not holder["symbols"]:
        return ""
    names = words(holder["symbols"], SYMBOL)
    if in_same_file(holder, intent):
        return f"You are both changing {names}."
    return f"They changed {names}, which {word(intent.file_path, PATH)} depends on."


def _next_step(holder: Holder, intent: Intent, level: Level) -> str:
    if level == "nearby":
        return "That is another file in this directory, so normally there is nothing to do."
    if level == "recent":
        return "Low urgency: re-read the file only if you rely on the lines they changed."
    if level == "parallel":
        risk = (
            f"A merge conflict is building. {ONLY_ADD}"
            if in_same_file(holder, intent)
            else "Your code may break when both are merged, so add no new reliance on those names."
        )
        return f"Their change is not in your tree, so re-reading will not show it. {risk} {REPORT}"

    action = (
        "Re-read the file, redo your edit on what is there now, and keep the names they changed."
        if in_same_file(holder, intent)
        else "Re-read their file before you use those names, and keep what they changed."
    )
    doubt = (
        "If their change is not there, it is in another checkout: only add, never rename."
        if tree_of(holder, intent) == "unknown"
        else ""
    )
    return " ".join(filter(None, (_absence(holder), action, doubt, REPORT)))


def _absence(holder: Holder) -> str:
    match holder["presence"]:
        case "ended":
            gone = "Their session has ended"
        case "stale":
            gone = "They have gone quiet without ending their session"
        case _:
            return ""
    stands = "their change stands" if shares_symbols(holder) else "your copy may be out of date"
    return f"{gone}, but {stands}."


def _removal(work: Work, intent: Intent | None = None) -> str:
    """What to do if the summary says that the reader's file was deleted or moved."""
    summary = work["change_summary"] or ""
    if intent and not in_same_file(work, intent):
        return ""
    if moved := _MOVED.match(summary):
        return (
            f"They moved the file to {word(moved[1], PATH)}. Writing to the old path would bring "
            "it back or conflict at merge: use the new path if you have it, and tell your user."
        )
    if _DELETED.match(summary):
        return (
            "They deleted the file. Writing to it would bring it back or conflict at merge: "
            "ask your user first."
        )
    return ""


def _unmerged_part(entries: Sequence[Holder | Unmerged], hints: bool) -> AdvicePart:
    work = entries[0]
    return part(
        "parallel",
        work["developer"],
        f"{_agent(work)} changed {word(work['file_path'], PATH)} {_ago(work)} on "
        f"{word(work['branch'] or '', BRANCH)}, which is not merged yet.",
        their_words(work["task_hint"] if hints else None, work["change_summary"]),
        _commit_state(work),
        _removal(work) or f"{ONLY_ADD} {REPORT}",
        also(
            [
                f"{_name(other)} on {word(other['branch'] or '', BRANCH)} ({_ago(other)})"
                for other in entries[1:]
            ],
            "Also unmerged",
        ),
    )


def _commit_state(work: Holder | Unmerged) -> str:
    if work.get("uncommitted"):
        return "It is uncommitted, so you cannot fetch it."
    # Only hex goes into the command: a branch or a path could carry shell syntax.
    commit = work.get("commit") or ""
    if not ABBREVIATED_ID.fullmatch(commit):
        return "No commit was reported, so fetch that branch and diff the file to see it."
    newer = ", and they have changed the file since" if work.get("changed_since_commit") else ""
    return (
        f"It is in commit {commit}, which your history may lack{newer}. "
        f"To see it, fetch and run `git diff HEAD...{commit}`."
    )


def _claims_part(claims: list[Claim], now: int, hints: bool) -> AdvicePart:
    claim = claims[0]
    overlap = claim.get("overlap")
    scope = [*overlap["paths"], *overlap["symbols"]] if overlap else claim["paths"]
    lasts = (
        f"until {word(claim['branch'] or '', BRANCH)} is merged"
        if claim["until"]
        else f"with {span_in_words(minutes_between(now, claim['expires_ts']))} left"
    )
    return part(
        "claimed",
        claim["developer"],
        f"{_agent(claim)} claimed {words(scope, PATH)} "
        f"{span_in_words(minutes_between(claim['created_ts'], now))} ago, {lasts}.",
        their_words(claim["task"] if hints else None),
        "They may not have written anything yet. Leave this to them if you can, or keep clear of "
        "the lines they need, and mention the claim to your user.",
        also(list(dict.fromkeys(map(_name, claims[1:]))), "Also claimed by"),
    )


def _name(who: Holder | Unmerged | Claim) -> str:
    return "your other agent" if who.get("yours") else word(who["developer"], NAME)


def _agent(who: Holder | Unmerged | Claim) -> str:
    return "Your other agent" if who.get("yours") else f"{_name(who)}'s agent"


def _ago(work: Work) -> str:
    return ago(work["minutes_ago"])
