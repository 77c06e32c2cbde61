"""The three routes of Git's smart HTTP protocol."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing
from functools import partial

from quart import Response
from quart_trio.wrappers import TrioResponse

from edge.access.admission import Need
from edge.access.principal import Principal
from edge.access.run_binding import acting_as
from edge.api.agwp.dispatch import enter_repo
from edge.api.decoding import body_pieces
from edge.api.endpoint import GIT
from edge.api.git import receiving, wire
from edge.api.routes import UNVERSIONED, Call, Routes
from edge.common import pkt_lines
from edge.core.errors import Code, Refusal
from edge.repos.context import RepoContext
from edge.repos.limits import MAX_REQUEST_BYTES, invalid
from edge.repos.pushes import Push
from storage import names, streams
from storage.git import fetching

_FETCH, _PUSH = "git-upload-pack", "git-receive-pack"
_CAPABILITIES = {_FETCH: ("objects.read", "stream.read"), _PUSH: ("objects.write", "publish")}
_HEADERS = {
    "Cache-Control": "no-store",
    "X-Accel-Buffering": "no",
    "X-Content-Type-Options": "nosniff",
}


def _plain_envelope(refusal: Refusal, _request_id: str) -> Response:
    """Git shows a plain body to its user, and asks for a password only if the scheme is Basic."""
    message, headers = refusal.message, dict(_HEADERS)
    if refusal.code.status == 401:
        message += "\nThe password is a Signalbox sign-in or scoped token, with any user name."
        headers["WWW-Authenticate"] = 'Basic realm="signalbox"'
    return TrioResponse(f"{message}\n", refusal.code.status, headers, mimetype="text/plain")


ROUTES = Routes(prefixes=UNVERSIONED, body="raw", envelope=_plain_envelope)


@ROUTES(f"GET {GIT}/<owner>/<name>/info/refs", Need.IDENTITY)
async def advertise(call: Call) -> Response:
    """List a repository's refs, for a fetch or a push."""
    service = dict(call.query).get("service", "")
    if service not in _CAPABILITIES:
        raise invalid(f"service: expected {_FETCH} or {_PUSH}. Git's dumb protocol is not served.")
    ctx, heading = _enter(call, service), pkt_lines.lines([f"# service={service}".encode()])
    if service == _FETCH:
        body = await _upload_pack(call, ctx, None, b"" if _version(call) == 2 else heading)
        return _response(body, service, "advertisement")
    refs = await ctx.read(lambda db: names.refs(db, ctx.repo.id))
    reached = {
        name: oid
        for name, oid in refs.items()
        if not name.startswith(names.HEADS) or ctx.reaches_stream(name.removeprefix(names.HEADS))
    }
    return _response(heading + receiving.advertisement(reached), service, "advertisement")


@ROUTES(f"POST {GIT}/<owner>/<name>/{_FETCH}", Need.IDENTITY)
async def fetch(call: Call) -> Response:
    """Clone or fetch."""
    ctx = _enter(call, _FETCH)
    request = await _body(call, _FETCH).take(MAX_REQUEST_BYTES + 1)
    if len(request) > MAX_REQUEST_BYTES:
        raise Refusal(Code.too_large, f"A fetch may ask in at most {MAX_REQUEST_BYTES} bytes.")
    return _response(await _upload_pack(call, ctx, request), _FETCH)


@ROUTES(f"POST {GIT}/<owner>/<name>/{_PUSH}", Need.IDENTITY)
async def push(call: Call) -> Response:
    """Push."""
    ctx, body, access = _enter(call, _PUSH), _body(call, _PUSH), call.services.access
    version = access.version
    request = await receiving.read_request(body)
    if not request.commands:
        return _response(b"", _PUSH)
    pushed = Push(ctx, request.commands, request.options, b"atomic" in request.capabilities)
    call.exchange.closers.append(pushed.abandon)
    await pushed.screen()
    # Git reads no answer until it has sent everything, so even a refused pack is read to its end.
    while piece := await body.take():
        await pushed.receive(piece)
    if access.version != version:  # access changed while the pack was on its way
        principal = access.gate.admit(call.route.need, call.presented).principal
        ctx.principal = _acting(call, principal, ctx.repo.name)
        for capability in _CAPABILITIES[_PUSH]:
            ctx.require(capability)
    pushed.start()
    return _response(receiving.answer(pushed, request, call.exchange.id), _PUSH)


def _enter(call: Call, service: str) -> RepoContext:
    name = f"{call.path_values['owner']}/{call.path_values['name'].removesuffix('.git')}"
    first, second = _CAPABILITIES[service]
    principal = _acting(call, call.principal, name)
    try:
        ctx = enter_repo(call.services, principal, name, first)
        ctx.require(second)
    except Refusal as refusal:
        if refusal.code is Code.forbidden:
            role = "reader" if service == _FETCH else "writer"
            refusal.message += f" Ask an admin for the {role} role, or use a wider token."
        raise
    return ctx


def _acting(call: Call, principal: Principal, repo: str) -> Principal:
    run = call.request.headers.get("ag-run", "")
    return acting_as(call.services.database.inline, principal, run, repo)


def _version(call: Call) -> int:
    return 2 if "version=2" in call.request.headers.get("Git-Protocol", "").split(":") else 0


def _body(call: Call, service: str) -> wire.Reader:
    # No page on another site can send this type, so a browser's saved password is of no use to it.
    if call.request.headers.get("Content-Type") != (expected := f"application/x-{service}-request"):
        raise invalid(f"Send the body with `Content-Type: {expected}`.")
    patience = call.services.settings.server.request_timeout_seconds
    arriving = body_pieces(call.exchange.receive, patience)
    layers = [(data async for data, _ in arriving)]
    if call.request.headers.get("Content-Encoding") == "gzip":
        layers.append(wire.inflated(layers[0]))
    call.exchange.closers += (layer.aclose for layer in layers)
    return wire.Reader(layers[-1])


async def _upload_pack(
    call: Call, ctx: RepoContext, request: bytes | None, heading: bytes = b""
) -> AsyncIterator[bytes]:
    if not ctx.repos.reconcile_refs(ctx.repo.id):
        raise Refusal(Code.unavailable, "The repository's refs cannot be written.", retry_after=5)
    held, store = AsyncExitStack(), ctx.repos.store
    call.exchange.closers.append(held.aclose)
    await held.enter_async_context(store.fetches)
    answer = partial(fetching.upload_pack, store.path(ctx.repo.id), _version(call))
    pieces = await held.enter_async_context(aclosing(answer(await _hidden_refs(ctx), request)))
    try:
        first = await anext(pieces, b"")  # so that a refusal comes before the status is sent
    except fetching.BadFetch as complaint:
        raise invalid(f"Git cannot answer that request: {complaint}") from None

    async def body() -> AsyncIterator[bytes]:
        yield heading + first
        async for piece in pieces:
            yield piece

    return body()


async def _hidden_refs(ctx: RepoContext) -> list[str]:
    """In the form of Git's `hideRefs`, where `!` makes an exception."""
    if not ctx.principal.authority.scope.streams:
        return []
    every = await ctx.read(lambda db: streams.every(db, ctx.repo.id))
    shown = [f"!{names.HEADS}{one.name}" for one in every if ctx.reaches_stream(one.name)]
    return [names.HEADS, *shown, *([] if ctx.reaches_stream(ctx.repo.default_stream) else ["HEAD"])]


def _response(body: bytes | AsyncIterator[bytes], service: str, kind: str = "result") -> Response:
    response = TrioResponse(body, headers=_HEADERS, content_type=f"application/x-{service}-{kind}")
    response.timeout = None
    return response
