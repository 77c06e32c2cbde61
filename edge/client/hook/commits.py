"""Reports the commits that a checkout has gained, where no Git hook does.

A commit tells the room which branch an edit ended up on, and lets a teammate who has pulled it be
spared the warning. They are read from HEAD's reflog, from where the last look ended.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from edge.client import git_hook
from edge.client.git_hook_report import report_commit
from edge.client.hook.scene import Scene
from edge.common.cleaning import branch_name

# Later reports wait behind these.
_MOST_COMMITS = 20
_MOST_BYTES = 64 * 1024
_ENTRY = re.compile(r"(?m)^[0-9a-f]+ ([0-9a-f]+) [^\t\n]*\t(.*)")
# A pull, a merge or a reset moves HEAD too, to what others committed.
_MADE_HERE = re.compile(
    r"commit|cherry-pick: (?!fast-forward$)|revert"
    r"|(?:rebase|pull)[^:]*\((?:pick|continue|reword|edit|squash|fixup)\)"
)
_SWITCH = re.compile(r"checkout: moving from (\S+) to ")


def pass_over(scene: Scene) -> None:
    """The commits made so far are not to be reported."""
    _new_moves(scene)


def report_new(scene: Scene) -> None:
    checkout = scene.checkout
    if checkout.is_midway():  # a rebase's commits are on no branch yet, and may be given up
        return
    made = list(_commits_in(_new_moves(scene), checkout.branch()))[:_MOST_COMMITS]
    if not made or git_hook.is_installed(checkout):
        return
    for commit, branch in reversed(made):
        # One that was amended or rebased since is reported in its new form.
        if checkout.git("merge-base", "--is-ancestor", "--", commit, branch or "HEAD") is not None:
            report_commit(checkout, checkout.environ, commit, branch)


def _new_moves(scene: Scene) -> list[tuple[str, str]]:
    """Where HEAD went since the last look, and why. The first look finds nothing."""
    with scene.about_checkout("commits").open() as facts:
        seen = facts.get("seen")
        facts.update(seen=0, ts=scene.now)  # a memory that is never written is forgotten
        with suppress(FileNotFoundError), (scene.checkout.git_dir / "logs/HEAD").open("rb") as log:
            size = facts["seen"] = log.seek(0, os.SEEK_END)
            if seen is not None and seen < size:
                start = log.seek(max(seen, size - _MOST_BYTES))
                return _ENTRY.findall(log.read(size - start).decode(errors="replace"))
    return []


def _commits_in(
    moves: list[tuple[str, str]], branch: str | None
) -> Iterator[tuple[str, str | None]]:
    """Newest first, each with the branch that it was made on. `branch` is the present one."""
    for commit, reason in reversed(moves):
        if switch := _SWITCH.match(reason):
            branch = branch_name(switch[1])
        elif _MADE_HERE.match(reason):
            yield commit, branch
