"""Reports a hosted clone's commit where no Git hook does, so that a landing knows its branch."""

from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from edge.client import git_hook
from edge.client.checkout import Checkout
from edge.client.clone import send_commit
from edge.client.git_hook_report import report_commit

if TYPE_CHECKING:
    from edge.client.agwp import Client


def send_and_report(client: "Client", checkout: Checkout, commit: str) -> None:
    """Makes a commit ready to be proposed."""
    with ThreadPoolExecutor(1) as beside:
        reporting = beside.submit(_report_head, checkout, commit)
        send_commit(client, checkout, commit)
    reporting.result()


def _report_head(checkout: Checkout, commit: str) -> None:
    """Does nothing unless it is this checkout's HEAD, or if it has been reported."""
    if not git_hook.is_installed(checkout) and commit == checkout.git_line("rev-parse", "HEAD"):
        # The caller waits, and the landing needs only the paths.
        report_commit(checkout, checkout.environ, commit, checkout.branch(), with_symbols=False)
