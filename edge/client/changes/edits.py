"""What to ask the room before an edit, and what to tell it afterwards."""

from pathlib import Path
from typing import NamedTuple, TypedDict

from edge.client.changes import symbols
from edge.client.changes.applying import plain, replacements_of, text_after, text_before
from edge.client.changes.lines import diff_lines, split_lines
from edge.client.hook.contract import FileChange, Replacement
from edge.common.cleaning import scrub_line
from edge.common.masking import mask_secrets

MAX_FILE_BYTES = 512 * 1024
_DIFF_SIDE = 4000
_SUMMARY = 300
_NAMES_IN_SUMMARY = 3


class EditIntent(NamedTuple):
    symbols: list[str]
    imports: list[str]


class Diff(TypedDict):
    before: str
    after: str
    truncated: bool
    edits: int


class EditReport(NamedTuple):
    summary: str
    symbols: list[str]
    diff: Diff | None


def read_text(path: Path | str) -> str | None:
    """None if the file is missing, binary or too large."""
    file = Path(path)
    try:
        if not file.is_file():  # opening a pipe would wait for its writer
            return None
        with file.open("rb") as stream:
            return decode(stream.read(MAX_FILE_BYTES + 1))
    except (OSError, ValueError):
        return None


def decode(data: bytes) -> str | None:
    return None if len(data) > MAX_FILE_BYTES or b"\0" in data else data.decode(errors="replace")


def read_ahead(root: Path, path: str) -> None:
    """Does the part of `intent_of` that needs only the file."""
    symbols.read_ahead(path, plain(read_text(root / path) or ""))


def intent_of(change: FileChange, current: str | None) -> EditIntent:
    """`current` is the file before the edit."""
    before = plain(current or "")
    after = None if change.moved_to else text_after(change, before)
    if change.action == "delete":
        after = None
    return EditIntent(*symbols.at_stake(change.path, before, after))


def report_of(change: FileChange, current: str | None, previous: str | None) -> EditReport:
    """`current` is the file after the edit. A move's summary shows `moved_to` as it is given."""
    before = None if previous is None else plain(previous)
    after = None if current is None else plain(current)
    if change.action == "delete" or change.moved_to:
        gone = symbols.changed(change.path, before or after or "", "")
        summary = f"moved to {change.moved_to}" if change.moved_to else "deleted"
        report = EditReport(summary, gone.symbols, None)
    else:
        report = _report(change, before, after)
    ending = ", in a patch" if change.in_patch else ""
    return report._replace(summary=scrub_line(report.summary, _SUMMARY - len(ending)) + ending)


def _report(change: FileChange, before: str | None, after: str | None) -> EditReport:
    # By now the file may hold a later edit as well, so the change itself is the better witness.
    if (before is not None or change.content is not None) and (
        expected := text_after(change, before or "")
    ) is not None:
        after = expected
    if before is None and after is not None:
        before = text_before(change, after)
    steps = [step for step in replacements_of(change) if step.before != step.after]
    if before is not None and after is not None and (before or steps):
        found = symbols.changed(change.path, before, after)
        return _counted([Replacement(before, after)], len(steps), found)
    if steps:
        report = _counted(steps, len(steps), symbols.around(change.path, after or "", steps))
        # Out of its context, a line of a private key does not look like a secret.
        return report._replace(diff=None) if "-----BEGIN " in (after or "") else report
    if after is None:
        return EditReport("edited", [], None)
    found = symbols.changed(change.path, "", after)
    if change.action != "write" and change.content is None:
        return EditReport("edited", found.symbols, None)
    count = len(split_lines(after))
    summary = f"wrote {count} line{'' if count == 1 else 's'}{_naming('defining', found)}"
    return EditReport(summary, found.symbols, _diff([Replacement("", after)], 1))


def _counted(texts: list[Replacement], edits: int, found: symbols.Changed) -> EditReport:
    diffs = [diff_lines(*pair) for pair in texts]
    added, removed = sum(len(d.added) for d in diffs), sum(len(d.removed) for d in diffs)
    several = f"{edits} edits, " if edits > 1 else ""
    summary = f"{several}+{added}/-{removed} lines{_naming('touching', found)}"
    return EditReport(summary, found.symbols, _diff(texts, max(edits, 1)))


def _naming(verb: str, found: symbols.Changed) -> str:
    return f", {verb} {', '.join(found.names[:_NAMES_IN_SUMMARY])}" if found.names else ""


def _diff(texts: list[Replacement], edits: int) -> Diff | None:
    if any(len(side) > MAX_FILE_BYTES for pair in texts for side in pair):
        return None
    # Whole texts are masked, since what marks a secret may be on a line that did not change.
    diffs = [diff_lines(mask_secrets(old), mask_secrets(new)) for old, new in texts]
    before = "\n".join(line.removesuffix("\n") for diff in diffs for line in diff.removed)
    after = "\n".join(line.removesuffix("\n") for diff in diffs for line in diff.added)
    return {
        "before": _cut(before),
        "after": _cut(after),
        "truncated": max(len(before), len(after)) > _DIFF_SIDE,
        "edits": edits,
    }


def _cut(side: str) -> str:
    return side[:_DIFF_SIDE].encode(errors="replace").decode()
