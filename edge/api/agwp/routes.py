"""Makes an HTTP route for each operation in the .proto."""

import re
from collections.abc import AsyncGenerator, AsyncIterator
from functools import partial
from typing import Any

import orjson
import trio
from quart import Response
from quart_trio.wrappers import TrioResponse

from edge.access.admission import Need
from edge.api.agwp.caller import Caller, need_of
from edge.api.agwp.dispatch import refuse_long_list, take_key, within
from edge.api.agwp.event_encodings import as_sse, error_as_sse
from edge.api.agwp.openapi import openapi_json
from edge.api.decoding import Pairs, body_pieces
from edge.api.responses import json_response, secret_response
from edge.api.routes import UNVERSIONED, Call, Route
from edge.api.stream_routes import SSE_HEADERS
from edge.common.agwp import agwp_pb2 as pb
from edge.common.agwp.json_mapping import BadField, from_json, to_json
from edge.common.agwp.methods import METHODS, PLACEHOLDER, Method
from edge.core.errors import Refusal
from edge.repos.limits import MAX_REQUEST_BYTES, invalid

# A hosted file is never shown as a page of this origin.
_RAW_HEADERS = {"X-Content-Type-Options": "nosniff", "Content-Security-Policy": "sandbox"}
_SEQ = re.compile(r"[0-9]{1,20}")
_LONG_ANSWER_BYTES = 64 * 1024  # turning more into JSON would hold up the event loop
_MILLISECONDS = re.compile(r"[1-9][0-9]{0,8}")


async def _handle(method: Method, call: Call) -> Response:
    placed = dict(call.path_values)
    if "owner" in placed:
        placed["repo"] = f"{placed.pop('owner')}/{placed.pop('repo_name')}"
    run = call.request.headers.get("ag-run", "")
    caller = Caller(call.services, method, call.presented, call.admission, run)
    caller.enter(placed.get("repo", ""))
    timeout_ms = _timeout_ms(call)
    if method.streams_requests:
        return await within(timeout_ms, partial(_upload, caller, call, placed))
    request = _request(method, call, placed)
    if method.is_feed:
        return _events(caller, call, request)
    if method.streams_responses:
        return await within(timeout_ms, partial(download_response, caller.download(request), call))
    answer = await caller.call(request, timeout_ms)
    if answer.ByteSize() > _LONG_ANSWER_BYTES:
        return secret_response(await trio.to_thread.run_sync(_encoded, answer))
    return secret_response(to_json(answer))


def _encoded(answer: Any) -> bytes:
    return orjson.dumps(to_json(answer))


def _request(method: Method, call: Call, placed: dict[str, str]) -> Any:
    if any("\0" in text for text in placed.values()):
        raise invalid("The path holds a NUL character.")
    sent = call.body if method.has_body else _from_query(method, call.query)
    _refuse_long_lists(sent, method.request.DESCRIPTOR)
    try:
        request = from_json(sent | placed, method.request(), as_text=not method.has_body)
    except BadField as error:
        raise invalid(str(error)) from None
    take_key(method, request, call.request.headers.get("Idempotency-Key", ""))
    return request


def _refuse_long_lists(sent: dict[str, Any], message: Any, at: str = "") -> None:
    for field in message.fields:
        given = sent.get(field.name)
        if field.is_repeated and isinstance(given, list | dict):
            refuse_long_list(given, at + field.name)
        elif field.message_type and isinstance(given, dict):
            _refuse_long_lists(given, field.message_type, f"{at}{field.name}.")


def _from_query(method: Method, query: Pairs) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, text in query:
        field = method.request.DESCRIPTOR.fields_by_name.get(name)
        if field and field.is_repeated:
            fields.setdefault(name, []).append(text)
        elif field and fields.setdefault(name, text) != text:
            raise invalid(f"{name}: given twice.")
    return fields


def _timeout_ms(call: Call) -> int | None:
    sent = call.request.headers.get("Request-Timeout")
    if sent is not None and not _MILLISECONDS.fullmatch(sent):
        raise invalid("Request-Timeout: expected a number of milliseconds.")
    return int(sent) if sent else None


async def _upload(caller: Caller, call: Call, placed: dict[str, str]) -> Response:
    """Over HTTP an upload is one object, and the body is its envelope."""
    object_id, size = placed["object_id"], int(call.request.headers.get("Content-Length", 0))
    patience = call.services.settings.server.request_timeout_seconds

    async def requests() -> AsyncGenerator[pb.UploadRequest, None]:
        async for data, is_last in body_pieces(call.exchange.receive, patience):
            chunk = pb.ObjectChunk(object_id=object_id, total_size=size, data=data, last=is_last)
            yield pb.UploadRequest(repo=placed["repo"], chunk=chunk)

    uploaded = await caller.upload(requests())
    return json_response({"object_id": object_id, "stored": bool(uploaded.stored)})


async def download_response(chunks: AsyncGenerator[pb.ObjectChunk, None], call: Call) -> Response:
    call.exchange.closers.append(chunks.aclose)
    first = await anext(chunks)  # so that a refusal comes before the status is sent

    async def body() -> AsyncIterator[bytes]:
        yield first.data
        try:
            async for chunk in chunks:
                yield chunk.data
        except Refusal:
            # Too late for a status: the reader learns of it from a body that is cut short.
            call.exchange.cutoff.cancel()
            await trio.lowlevel.checkpoint()

    headers = {**_RAW_HEADERS, "Content-Length": str(first.total_size)}
    return TrioResponse(body(), headers=headers, content_type="application/octet-stream")


def _events(caller: Caller, call: Call, request: pb.SubscribeRequest) -> Response:
    if last_id := call.request.headers.get("Last-Event-ID"):
        if not (_SEQ.fullmatch(last_id) and int(last_id) < 2**64):
            raise invalid("Last-Event-ID: expected the seq of an event.")
        if not request.HasField("after_seq"):
            request.after_seq = int(last_id)
    subscription = caller.subscribe(request, call.exchange)

    async def body() -> AsyncIterator[bytes]:
        # An EventSource that is cut off before its first event resumes from this id.
        yield (
            b": open\n\n"
            if request.HasField("after_seq")
            else b"id: %d\n\n" % subscription.after_seq
        )
        try:
            while True:
                yield await subscription.receive(as_sse)
        except Refusal as refusal:
            yield error_as_sse(refusal, call.exchange.shown_id)

    return TrioResponse(body(), headers=SSE_HEADERS, content_type="text/event-stream")


def _route(method: Method) -> Route:
    rule = PLACEHOLDER.sub(lambda found: f"<{'path:' * bool(found[2])}{found[1]}>", method.path)
    return Route(
        method.verb,
        rule,
        method.name,
        need_of(method),
        partial(_handle, method),
        prefixes=UNVERSIONED,
        stream="sse" if method.is_feed else None,
        body="raw" if method.streams_requests else "json",
        most_bytes=MAX_REQUEST_BYTES,
    )


async def _describe(_call: Call) -> Response:
    return json_response(openapi_json())


ROUTES = [
    *map(_route, METHODS.values()),
    Route("GET", "/openapi.json", "Describe AGWP", Need.NOTHING, _describe, prefixes=UNVERSIONED),
]
