"""A stream's policy: in words, as JSON, version by version, and in an editor."""

import difflib
from typing import Annotated, Literal

import orjson
import trio
from markupsafe import Markup
from pydantic import BaseModel, Field
from quart import Response

from edge.access.admission import Need
from edge.api.routes import Call
from edge.common.agwp import agwp_pb2 as pb
from edge.core.errors import Code, Refusal
from edge.repos.policy.document import Policy
from edge.repos.policy.judge import is_admin
from edge.repos.policy.reading import parse
from edge.web.answers import redirect
from edge.web.hosted.code.highlighter import highlight
from edge.web.hosted.code.jobs import Job
from edge.web.hosted.contents import highlighted
from edge.web.hosted.visit import REPO, Visit
from edge.web.pages import Pages

_FILE_NAME = "policy.json"  # chooses the colours
_VERSIONS_AROUND = 25

ROUTES = pages = Pages()

Number = Annotated[int, Field(ge=0, lt=2**63)]


class Chosen(BaseModel):
    stream: str = ""
    version: Number = 0  # the one in force


class Draft(BaseModel):
    document: str = ""
    based_on: Number
    step: Literal["preview", "edit", "save"]


@pages.view(f"{REPO}/policy", Need.IDENTITY, Chosen)
async def show_policy(call: Call) -> Response:
    visit = Visit(call)
    current = await visit("Admin.GetPolicy", stream=call.input.stream)
    versions = (await visit("Admin.PolicyHistory", stream=current.stream)).versions
    shown = _version(versions, call.input.version) if call.input.version else current
    policy = await _loaded(shown.document)
    earlier = _version(versions, shown.version - 1).document if shown.version > 1 else "{}"
    return await visit.page(
        "policy",
        current=current,
        shown=shown,
        policy=policy,
        lines=await highlighted(_FILE_NAME, _lines(policy)),
        rows=await _difference(await _loaded(earlier), policy),
        versions=[one for one in versions if abs(one.version - shown.version) <= _VERSIONS_AROUND],
        streams=(await visit("Stream.List")).streams,
        may_edit=visit.can("policy.write"),
    )


@pages.view(f"{REPO}/policy/edit", Need.IDENTITY, Chosen)
async def edit_policy(call: Call) -> Response:
    visit = Visit(call)
    current = start = await visit("Admin.GetPolicy", stream=call.input.stream)
    call.principal.require("policy.write", visit.name)
    if call.input.version:
        history = await visit("Admin.PolicyHistory", stream=current.stream)
        start = _version(history.versions, call.input.version)
    if problem := call.problem:  # the API names its field, and here there is only one
        problem.message = f"Nothing was saved: {problem.message.removeprefix('document: ')}"
    stored = "\n".join(_lines(await _loaded(start.document)))
    return await visit.page(
        "policy_edit",
        current=current,
        document=call.body.get("document", stored),
        based_on=call.body.get("based_on", current.version),
        is_admin=is_admin(await _loaded(current.document), call.principal.identity),
    )


@pages.form(f"{REPO}/policy/edit", Need.IDENTITY, Draft, on=edit_policy)
async def change_policy(call: Call) -> Response:
    visit, draft = Visit(call), call.input
    chosen = Chosen(stream=dict(call.query).get("stream", ""))
    if draft.step == "edit":
        call.input = chosen
        return await edit_policy(call)
    if draft.step == "save":
        new = {"document": draft.document, "expected_version": draft.based_on}
        stored = await visit("Admin.SetPolicy", stream=chosen.stream, **new)
        said = "is now" if stored.version > draft.based_on else "was already that:"
        notice = f"The policy {said} version {stored.version}."
        return redirect(call, visit.url("policy", stream=chosen.stream), notice)

    current = await visit("Admin.GetPolicy", stream=chosen.stream)
    call.principal.require("policy.write", visit.name)
    policy = await trio.to_thread.run_sync(parse, draft.document)
    return await visit.page(
        "policy_preview",
        current=current,
        draft=draft,
        rows=await _difference(await _loaded(current.document), policy),
        locks_out=not is_admin(policy, call.principal.identity),
    )


def _version(versions: list[pb.PolicyVersion], number: int) -> pb.PolicyVersion:
    if found := next((one for one in versions if one.version == number), None):
        return found
    raise Refusal(Code.not_found, "The policy has no such version.")


async def _loaded(document: str) -> Policy:
    return await trio.to_thread.run_sync(Policy.model_validate_json, document)


def _lines(policy: Policy) -> list[str]:
    return orjson.dumps(policy.model_dump(), option=orjson.OPT_INDENT_2).decode().split("\n")


async def _difference(old: Policy, new: Policy) -> Markup:
    def patch() -> str:
        return "\n".join(difflib.unified_diff(_lines(old), _lines(new), lineterm=""))

    job = Job("patch", _FILE_NAME, (await trio.to_thread.run_sync(patch), False, False))
    return Markup((await highlight(job))[0])
