"""Proposes a checkout's commits, and finds out how a proposal stands."""

import os
from collections.abc import Iterator
from typing import Any, NamedTuple

from edge.client.agwp import AgwpError, Client
from edge.client.agwp.client import Answer
from edge.client.checkout import Checkout
from edge.client.clone import commit_message, local_commit, stream_holds
from edge.client.hosted_commits import send_and_report
from edge.client.mcp.own_agent import OwnAgent
from edge.client.mcp.workplace import CannotDo
from edge.client.provenance import submit_provenance
from edge.client.runs import queue_entry
from edge.common.identities import principal_of
from edge.common.listing import paths_in_words
from edge.common.masking import mask_secrets
from edge.common.quoting import BRANCH, word

_TITLE_BYTES, _DESCRIPTION_BYTES = 300, 60_000
_GIT_SECONDS = 30
_NOT_PASSED = ("failed", "missing")


class Proposed(NamedTuple):
    proposal: Answer
    is_new: bool
    uncommitted: list[str]


class Standing(NamedTuple):
    proposal: Answer
    reviews: list[Answer]
    preview: Answer | None = None  # while it is open
    entry: Answer | None = None  # its latest in the queue
    jobs: tuple[Answer, ...] = ()  # of the checks that have ended without a pass


def propose(
    agent: OwnAgent,
    proposal_id: str | None,
    stream: str | None,
    title: str | None,
    description: str | None,
    record: dict[str, Any],
) -> Proposed:
    """Opens a proposal of HEAD or moves this work's to it, and signs `record` for it."""
    place, checkout = agent.place, agent.place.checkout
    client = place.patient_client(agent.run.id if agent.run else "")
    earlier = client.call("Proposal.Get", id=proposal_id)["proposal"] if proposal_id else None
    stream = earlier["stream"] if earlier else stream
    stream = stream or client.call("Repository.Describe")["default_stream"]
    head, uncommitted = local_commit(checkout, "HEAD"), _uncommitted(checkout)
    if not head or stream_holds(client, stream, head):
        changes = f" Not committed: {paths_in_words(uncommitted)}." if uncommitted else ""
        raise CannotDo(
            f"There is nothing to propose: this checkout has no commit that {word(stream, BRANCH)} "
            f"lacks.{changes} Commit your change with Git first, then call this again."
        )
    send_and_report(client, checkout, head)
    if earlier := earlier or _of_this_work(agent, stream):
        proposal = client.call("Proposal.Update", id=earlier["id"], new_head=head)
    else:
        subject, _, body = commit_message(checkout, head).strip().partition("\n")
        description = body.strip() if description is None else description
        proposal = client.call(
            "Proposal.Create",
            stream=stream,
            head=head,
            title=_fitted(title or subject or head, _TITLE_BYTES),
            description=_fitted(description, _DESCRIPTION_BYTES),
            task_id=agent.task_id,
        )
    agent.last_proposed[checkout.branch()] = proposal["id"]
    if not (earlier and earlier["head"] == head and _is_signed(client, head, place.identity)):
        identity = agent.run.identity if agent.run else place.identity
        submit_provenance(client, place.key, identity, head, task_id=proposal["task_id"], **record)
    return Proposed(proposal, not earlier, uncommitted)


def chosen(agent: OwnAgent, proposal_id: str | None) -> Answer:
    """Proposal.Get's answer. With no id: this branch's, or else the agent's newest."""
    proposal_id = proposal_id or agent.last_proposed.get(agent.place.checkout.branch())
    if not proposal_id:
        own = agent.client.each("Proposal.List", author=agent.place.identity, page_size=1)
        if not (newest := next(own, None)):
            raise CannotDo("You have made no proposal. Commit your change, then call propose.")
        proposal_id = newest["id"]
    return agent.client.call("Proposal.Get", id=proposal_id)


def standing(agent: OwnAgent, proposal_id: str | None) -> Standing:
    found, client = chosen(agent, proposal_id), agent.place.patient_client("")
    proposal, reviews = found["proposal"], found["reviews"]
    if proposal["state"] != "open":
        return Standing(proposal, reviews)
    try:
        preview = client.call("Integration.Prepare", proposal=proposal["id"])
    except AgwpError as error:
        if error.code != "failed_precondition":
            raise
        return Standing(chosen(agent, proposal["id"])["proposal"], reviews)  # it has just landed
    preview["blockers"] = [one for one in preview["blockers"] if _will_hold(one, proposal, agent)]
    ended = (one["job_id"] for one in preview["validations"] if one["state"] in _NOT_PASSED)
    jobs = tuple(client.call("Execution.GetJob", job_id=job_id) for job_id in ended if job_id)
    entry = queue_entry(client, proposal["stream"], proposal["id"])
    return Standing(proposal, reviews, preview, entry, jobs)


def open_for_task(agent: OwnAgent, stream: str = "") -> Answer | None:
    own = _own_open(agent, stream)
    return next((proposal for proposal in own if proposal["task_id"] == agent.task_id), None)


def _own_open(agent: OwnAgent, stream: str) -> Iterator[Answer]:
    asked = {"state": "open", "stream": stream, "author": agent.place.identity}
    return agent.client.each("Proposal.List", **asked)


def _will_hold(blocker: Answer, proposal: Answer, agent: OwnAgent) -> bool:
    """A preview judges its caller as the one who lands, and with no fencing tokens."""
    is_own = principal_of(proposal["author"]) == agent.place.identity
    if is_own and blocker["code"] == "lease":
        return bool(blocker["detail"]["reason"] == "held_by_other")
    return bool(blocker["code"] != "actor_not_allowed")


def _of_this_work(agent: OwnAgent, stream: str) -> Answer | None:
    """The agent's open proposal that HEAD carries on from."""
    if agent.task_id:
        return open_for_task(agent, stream)
    checkout = agent.place.checkout
    latest = agent.last_proposed.get(checkout.branch())  # whose commit may have been amended since
    for proposal in _own_open(agent, stream):
        if proposal["id"] == latest:
            return proposal
        is_another_branchs = proposal["id"] in agent.last_proposed.values()
        if not is_another_branchs and checkout.has_in_history(proposal["head"]):
            return proposal
    return None


def _is_signed(client: Client, commit: str, identity: str) -> bool:
    entries = client.each("Agent.ListProvenance", changeset=commit)
    return any(
        one["verified"] and identity.endswith(f":{one['record']['agent']}") for one in entries
    )


def _uncommitted(checkout: Checkout) -> list[str]:
    listed = checkout.git("status", "--porcelain", "--no-renames", "-z", timeout=_GIT_SECONDS)
    return [line[3:] for line in os.fsdecode(listed or b"").split("\0")[:-1]]


def _fitted(text: str, most_bytes: int) -> str:
    return mask_secrets(text).encode(errors="replace")[:most_bytes].decode(errors="ignore")
