"""What a person can do to a proposal. A verdict or a landing names the head that they saw."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field

from edge.access.admission import Need
from edge.api.routes import Call
from edge.core.errors import Code, Refusal
from edge.repos.limits import invalid
from edge.web.hosted.proposal_pages import PROPOSAL, pages, show_proposal
from edge.web.hosted.visit import Visit
from edge.web.pages import Action, Question

ROUTES = pages

_REVIEWED = {
    "approve": "You approved {}.",
    "request_changes": "You asked for changes to {}.",
    "comment": "You commented on {}.",
}


class AtHead(BaseModel):
    head: Annotated[str, Field(pattern=r"^[0-9a-f]{40}$")]


class Landing(AtHead):
    # Those of the leases that the page showed, so one that was taken since still holds it back.
    tokens: Annotated[
        list[Annotated[int, Field(ge=0, lt=2**63)]], BeforeValidator(lambda text: text.split())
    ] = []


class Review(AtHead):
    decision: Literal["approve", "request_changes", "comment"]
    body: str = ""


class Recheck(AtHead):
    check: str
    reason: str = ""


def _form(name: str, takes: type[BaseModel] | None, **options: Any) -> Callable[[Action], Action]:
    return pages.form(f"{PROPOSAL}/{name}", Need.IDENTITY, takes, on=show_proposal, **options)


async def _at_head(call: Call, operation: str, **fields: object) -> Any:
    try:
        return await Visit(call)(operation, expected_head=call.input.head, **fields)
    except Refusal as refusal:
        if "head" not in refusal.details:
            raise
        message = "The author updated the proposal after your page loaded, so nothing was done."
        raise Refusal(refusal.code, f"{message} This page shows the new head.") from None


@_form("review", Review)
async def review(call: Call) -> str:
    decision, body = call.input.decision, call.input.body
    if decision == "comment" and not body.strip():
        raise invalid("A comment needs some words.")
    await _at_head(call, "Proposal.Review", id=call.path_values["id"], decision=decision, body=body)
    return _REVIEWED[decision].format(call.input.head[:10])


async def _to_land(call: Call, operation: str) -> Any:
    terms = {"proposal": call.path_values["id"], "fencing_tokens": call.input.tokens}
    return await _at_head(call, operation, **terms)


@_form("land", Landing)
async def land(call: Call) -> str:
    result = await _to_land(call, "Integration.Integrate")
    outcome = result.outcome
    if outcome.status == "integrated":
        return f"Landed as {outcome.new_head[:10]}."
    causes = " ".join(blocker.message for blocker in outcome.blockers[:3])
    cause = outcome.reason or causes or "It conflicts with the stream."
    raise Refusal(Code.failed_precondition, f"It did not land. {cause}")


@_form("enqueue", Landing)
async def enqueue(call: Call) -> str:
    await _to_land(call, "Integration.Enqueue")
    return "It is in the queue."


@_form("validate", None)
async def validate(call: Call) -> str:
    asked = await Visit(call)("Integration.RequestValidation", proposal=call.path_values["id"])
    return "The checks are waiting for a runner." if asked.jobs else "No check needs to run."


def _before_voiding(call: Call) -> Question:
    consequence = (
        "Any failed verdict of it on exactly this code is voided for good, on every proposal. "
        "The audit log keeps your name and your reason. The check must still pass before landing."
    )
    return Question(f"Run “{call.input.check}” again?", consequence, "Void and run again")


@_form("recheck", Recheck, asks=_before_voiding)
async def recheck(call: Call) -> str:
    about = {"check": call.input.check, "reason": call.input.reason}
    done = await _at_head(call, "Integration.Recheck", proposal=call.path_values["id"], **about)
    voided = "The failure is void. " if done.voided else ""
    if done.HasField("job"):
        return f"{voided}The check is waiting for a runner."
    return f"{voided}The check has no command here, so start it again where it runs."


def _before_closing(_call: Call) -> Question:
    consequence = (
        "It cannot be opened again. Its reviews are kept, but garbage collection will delete its "
        "commits unless something else holds them."
    )
    return Question("Close this proposal without landing it?", consequence, "Close the proposal")


@_form("close", None, asks=_before_closing)
async def close(call: Call) -> str:
    await Visit(call)("Proposal.Close", id=call.path_values["id"])
    return "The proposal is closed."
