"""Finds the commit that is proposed."""

import re
from typing import TYPE_CHECKING, Any

import click

from edge.cli.hosted import clone_here

if TYPE_CHECKING:
    from edge.client.agwp import Client


def sent_head(client: "Client", revision: str) -> tuple[str, str]:
    """The commit's id and message, once the server has it."""
    from edge.client.clone import commit_message, local_commit
    from edge.client.hosted_commits import send_and_report

    # Standing in some other project's clone must never upload that project.
    if (checkout := clone_here(client)) and (commit := local_commit(checkout, revision)):
        send_and_report(client, checkout, commit)
        return commit, commit_message(checkout, commit)
    if revision == "HEAD":
        raise click.UsageError(
            f"there is no commit of a clone of {client.repo} here. "
            "Give --head a branch, commit or @workspace on the server."
        )
    found = client.call("History.GetChangeset", rev=revision)
    return found["id"], found["message"]


def already_proposed(client: "Client", stream: str, head: str) -> dict[str, Any] | None:
    """The caller's own open proposal of `head`. Refuses a commit that the stream holds."""
    from edge.client.clone import stream_holds

    if stream_holds(client, stream, head):
        raise click.ClickException("the stream already has that commit. Commit your change first")
    author = client.call("Protocol.Whoami")["identity"]
    own = client.each("Proposal.List", state="open", stream=stream, author=author)
    return next((proposed for proposed in own if proposed["head"] == head), None)


def head_as_read(client: "Client", proposal_id: str, commit: str) -> str:
    """Not resolved as a revision, since the author could name a branch like the start of an id."""
    if not re.fullmatch("[0-9a-f]{6,40}", commit):
        message = "expected a commit's id, or at least six characters of it"
        raise click.BadParameter(message, param_hint="--head")
    head: str = client.call("Proposal.Get", id=proposal_id)["proposal"]["head"]
    return head if head.startswith(commit) else commit
