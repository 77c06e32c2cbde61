"""Notices that an agent's command has made a commit in a clone of a hosted repository."""

from edge.client.clone import hosted_remotes
from edge.client.hook.scene import Scene
from edge.client.hosted_commits import report_head
from edge.common.times import MINUTE, SECOND

# From the commit to the end of the command, which may go on to run tests.
_JUST_NOW = 10 * MINUTE


def report_if_committed(scene: Scene) -> None:
    checkout = scene.checkout
    reflog = checkout.git_dir / "logs/HEAD"
    moved = reflog.stat().st_mtime * SECOND if reflog.exists() else 0
    if moved < scene.now - _JUST_NOW:
        return
    with scene.about_checkout("commits").open() as facts:
        is_news, facts["moved"] = facts.get("moved") != moved, moved
    if is_news and hosted_remotes(checkout, scene.link.url):
        asked = ("-g", "-1", "--no-show-signature", "--format=%H %gs", "HEAD", "--")
        commit, _, action = checkout.git_line("log", *asked).partition(" ")
        # A pull or a switch moves HEAD too, to what others committed.
        if action.startswith("commit"):
            report_head(checkout, commit)
