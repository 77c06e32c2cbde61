"""Drops from a check's answer the work that the reader's history already holds."""

from collections.abc import Callable

from edge.common.levels import Intent, tree_of
from edge.common.shapes import Check


def drop_known_work(check: Check, intent: Intent, is_known: Callable[[str], bool]) -> None:
    """`is_known` is given a commit's id, which may be abbreviated."""

    def has(commit: str | None) -> bool:
        return bool(commit and is_known(commit))

    check["holders"] = [
        holder
        for holder in check["holders"]
        if not (tree_of(holder, intent) == "other" and has(holder.get("commit")))
    ]
    check["unmerged"] = [
        work
        for work in check.get("unmerged", ())
        if work["changed_since_commit"] or work["uncommitted"] or not has(work["commit"])
    ]
    check["conflict"] = bool(check["holders"])
    if "landed" in check:
        check["landed"] = [landing for landing in check["landed"] if not has(landing["commit"])]
    if "hosted" in check:
        check["hosted"] = [work for work in check["hosted"] if not has(work["commit"])]
