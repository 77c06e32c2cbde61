"""Runs an AGWP operation for a page, through the checks that the API's callers pass."""

from typing import Any

from edge.api.agwp.caller import Caller
from edge.api.routes import Call
from edge.common.agwp.methods import METHODS


async def operate(call: Call, name: str, /, **fields: Any) -> Any:
    """`name` is like "Proposal.Get", and `fields` are its request's. Gives its response."""
    caller = caller_of(call, name, fields.get("repo", ""))
    return await caller.call(METHODS[name].request(**fields), None)


def caller_of(call: Call, name: str, repo: str, *, counted: bool = True) -> Caller:
    admission = call.services.access.gate.admit(call.route.need, call.presented)
    caller = Caller(call.services, METHODS[name], call.presented, admission)
    caller.enter(repo, counted=counted)
    return caller
