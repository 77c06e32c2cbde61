"""Words tasks, leases and proposals for an agent. All that others wrote is quoted."""

import re
from collections.abc import Mapping, Sequence

from edge.client.agwp.client import Answer
from edge.client.mcp.exact_quotes import exact_block
from edge.client.mcp.proposing import Proposed, Standing
from edge.common.identities import principal_of
from edge.common.listing import page, paths_in_words, section
from edge.common.quoting import BRANCH, NAME, PATH, TASK, quoted, word, words
from edge.common.times import iso

_IDENTITY, _SENTENCE, _SHORT = 200, 600, 12
_DESCRIPTION, _REVIEW, _OUTPUT, _ADVICE = 20_000, 2000, 3000, 8000
_MOST_REVIEWS, _MOST_OUTPUTS = 5, 3
_TAG = re.compile(r"^\[AgentMash: ([A-Z ]+)]", re.MULTILINE)


def tasks_listed(pages: Sequence[Answer], own: str) -> str:
    """Of the pages of ready, of taken and of open tasks."""
    ready, taken, open_tasks = (found["tasks"] for found in pages)
    is_whole = not any(found["next_page_token"] for found in pages)

    def line(task: Answer) -> str:
        scope = f", in {paths_in_words(task['scope'])}" if task["scope"] else ""
        return f"{_id(task)} {quoted(task['title'], TASK)}{scope}"

    def waiting(task: Answer) -> str:
        return f"{line(task)}; after {words(task['depends_on'], NAME)}"

    def owned(task: Answer) -> str:
        return f"{line(task)}; {'yours' if task['owner'] == own else _who(task['owner'])}"

    return page(
        section("Ready to take", ready, line) or "No task is ready to take.",
        section("In progress", sorted(taken, key=lambda task: task["owner"] != own), owned),
        section("Waiting for others", [task for task in open_tasks if not task["ready"]], waiting),
        "" if is_whole else "There are more tasks than are counted here.",
    )


def task_taken(task: Answer) -> str:
    paths = paths_in_words(task["scope"]) if task["scope"] else "the paths that you will change"
    fetch = "It builds on other tasks, so pull first. " if task["depends_on"] else ""
    return page(
        f"You have {_id(task)}.",
        exact_block("The task", f"{task['title']}\n{task['description']}", _DESCRIPTION),
        f"{fetch}Next: lease_paths for {paths}; edit and commit; propose; enqueue_proposal.",
    )


def leases_made(scopes: Sequence[str], exclusive: bool, overlapping: Sequence[Answer]) -> str:
    effect = "No other change to them can land" if exclusive else "It blocks nobody"
    return page(
        f"Leased {paths_in_words(scopes)}. {effect}, and it is renewed while this session lives.",
        section("Others' leases that overlap", overlapping, _lease),
    )


def lease_refused(rival: Mapping[str, str], own: str) -> str:
    if principal_of(rival["holder"]) == own:
        holder = "Another session in this checkout"
        advice = "If it has crashed, try again in 30 seconds."
    else:
        holder = _who(rival["holder"])
        advice = "Do other work and try again later, or tell your user."
    until = iso(int(rival["expires_at_ms"]))
    return page(
        f"Nothing was leased. {holder} has an exclusive lease on {word(rival['scope'], PATH)} "
        f"until {until}, and may renew it. Your changes there cannot land while it is held. "
        f"{advice}"
    )


def leases_released(released: Sequence[Answer], kept: Sequence[Answer]) -> str:
    return page(
        f"Released {_scopes(released)}." if released else "No lease of this session's matched.",
        f"You still hold {_scopes(kept)}." if kept else "",
    )


def proposed(made: Proposed, standing: Standing) -> str:
    proposal = made.proposal
    did = f"Opened {_id(proposal)}" if made.is_new else f"Updated {_id(proposal)}"
    left_out = made.uncommitted and (
        f"NOT in it, since they are not committed: {paths_in_words(made.uncommitted)}. "
        "If they belong to the change, commit them and call propose again."
    )
    return page(f"{did}, and signed its provenance.", left_out or "", *_standing(standing))


def enqueued(standing: Standing, finishes_task: bool) -> str:
    task = f" That finishes {word(standing.proposal['task_id'], NAME)}." if finishes_task else ""
    return page(
        f"Queued {_id(standing.proposal)}. It lands once nothing blocks it, even if this session "
        f"has ended.{task}",
        *_standing(standing),
    )


def status(standing: Standing) -> str:
    return page(*_standing(standing))


def _standing(standing: Standing) -> list[str]:
    proposal, preview = standing.proposal, standing.preview
    stream = word(proposal["stream"], BRANCH)
    name = f"{_id(proposal)} {quoted(proposal['title'], TASK)}"
    if proposal["state"] == "integrated":
        commit = word(proposal["integrated_as"][:_SHORT], NAME)
        return [f"{name} has landed on {stream} as {commit}. Pull to get it."]
    if not preview:
        return [f"{name} was closed without landing.", *_reviews(standing)]
    files = paths_in_words(preview["changed_files"])
    blockers = [f"{word(one['code'], NAME)}: {_said(one)}" for one in preview["blockers"]]
    blockers += (f"conflict in {word(c['path'], PATH)}: {_said(c)}" for c in preview["conflicts"])
    blockers += [quoted(preview["problem"], _SENTENCE)] if preview["problem"] else []
    failed = {one["job_id"] for one in preview["validations"] if one["state"] == "failed"}
    return [
        f"{name} is open for {stream} at {word(proposal['head'][:_SHORT], NAME)}"
        + (f", and changes {files}." if files else "."),
        section("It is blocked by", blockers, str) or "Nothing blocks it.",
        *map(_output, [job for job in standing.jobs if job["id"] in failed][:_MOST_OUTPUTS]),
        *_reviews(standing),
        _advice(preview["advice"]),
        _next_step(preview, standing.entry, standing.jobs, stream),
    ]


def _next_step(preview: Answer, entry: Answer | None, jobs: Sequence[Answer], stream: str) -> str:
    codes = {blocker["code"] for blocker in preview["blockers"]}
    is_queued = entry and entry["state"] == "queued"
    again = "commit, and call propose" + ("." if is_queued else ", then enqueue_proposal.")
    if preview["conflicts"] or preview["problem"]:
        step = f"Fetch and merge {stream}, resolve what conflicts, {again}"
    elif codes & {"failed_validation", "changes_requested", "too_many_changed_files"}:
        step = f"Mend the change, {again}"
    elif "author_not_allowed" in codes:
        step = "Tell your user that the policy takes no proposals from you."
    elif "missing_provenance" in codes:
        step = "Call propose with its commit checked out, which signs it."
    elif not (entry and is_queued):
        step = "Call enqueue_proposal. The queue runs the checks, and waits for approvals."
    elif any(job["state"] == "failed" for job in jobs):
        step = "Tell your user that a check could not run, and needs `signalbox proposal recheck`."
    elif "(actor_not_allowed)" in entry["outcome"]:
        step = "Tell your user that the policy does not let the queue land it."
    elif "insufficient_approvals" in codes:
        step = "Tell your user that it needs a review, with `signalbox proposal review`."
    else:
        step = "Nothing is needed of you."
    return f"{_in_queue(entry)} {step}"


def _in_queue(entry: Answer | None) -> str:
    if not entry:
        return "It is not in the queue."
    if entry["state"] != "queued":
        return f"It left the queue at {iso(entry['processed_at_ms'])}: {_said(entry, 'outcome')}."
    seen = "" if entry["waiting_since_ms"] else ", and the queue has yet to look at it"
    return f"It has been in the queue since {iso(entry['enqueued_at_ms'])}{seen}."


def _advice(given: Sequence[Answer]) -> str:
    """Its tags lose their brackets, since nothing that is quoted may pass for one."""
    text = "\n".join(_TAG.sub(r"\1:", one["text"]) for one in given)
    return exact_block("The room's advice", text, _ADVICE)


def _reviews(standing: Standing) -> list[str]:
    current = [one for one in standing.reviews if one["head"] == standing.proposal["head"]]
    return [
        exact_block(
            f"{_who(one['reviewer'])} ({word(one['decision'], NAME)})", one["body"], _REVIEW
        )
        for one in [one for one in current if one["body"].strip()][-_MOST_REVIEWS:]
    ]


def _output(job: Answer) -> str:
    result = job["result"] if isinstance(job["result"], dict) else {}
    heading = f"The output of {word(job['validation']['check'], NAME)}"
    # A check that the runner stopped, or could not start, does not say so itself.
    ending = result.get("reason") if result.get("exit_code") is None else ""
    said = "\n".join(str(text) for text in (result.get("output"), ending) if text)
    return exact_block(heading, said, _OUTPUT, keep_end=True)


def _lease(held: Answer) -> str:
    kind = "exclusive" if held["exclusive"] else "soft"
    return f"{_who(held['holder'])} on {word(held['scope'], PATH)} ({kind})"


def _scopes(leases: Sequence[Answer]) -> str:
    return paths_in_words([held["scope"] for held in leases])


def _said(answer: Answer, field: str = "message") -> str:
    return quoted(answer[field], _SENTENCE)


def _who(identity: str) -> str:
    kind, _, name = principal_of(identity).partition(":")
    return f"{word(kind, NAME)}:{word(name, _IDENTITY)}"


def _id(answer: Answer) -> str:
    return word(answer["id"], NAME)
