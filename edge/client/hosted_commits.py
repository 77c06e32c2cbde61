"""Reports a hosted clone's commit where no Git hook does, so that a landing knows its branch."""

from edge.client import git_hook
from edge.client.checkout import Checkout
from edge.client.git_hook_report import report_commit


def report_head(checkout: Checkout, commit: str) -> None:
    """Does nothing unless it is this checkout's HEAD, or if it has been reported."""
    if not git_hook.is_installed(checkout) and commit == checkout.git_line("rev-parse", "HEAD"):
        report_commit(checkout, checkout.environ, commit, checkout.branch())
