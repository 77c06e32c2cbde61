"""Runs an AGWP operation for a page, through the checks that the API's callers pass."""

from typing import Any

from edge.api.agwp.caller import Caller
from edge.api.routes import Call
from edge.common.agwp.methods import METHODS


async def operate(call: Call, name: str, /, **fields: Any) -> Any:
    """`name` is like "Proposal.Get", and `fields` are its request's. Gives its response."""
    method = METHODS[name]
    admission = call.services.access.gate.admit(call.route.need, call.presented)
    caller = Caller(call.services, method, call.presented, admission)
    caller.enter(fields.get("repo", ""))
    return await caller.call(method.request(**fields), None)
