"""JSON responses, and the one shape of every error."""

import logging
import math
from collections.abc import Callable

import orjson
from quart import Response
from quart_trio.wrappers import TrioResponse
from typing_extensions import TypedDict
from werkzeug import exceptions as http

from edge.api.exchange import Exchange
from edge.core.errors import Code, Refusal
from storage.writer import StorageUnavailable

log = logging.getLogger("signalbox.api")

_STORAGE_RETRY_SECONDS = 5

# Puts a refusal, with its request id, in the form that a route's callers read.
Envelope = Callable[[Refusal, str], Response]


class Error(TypedDict):
    """Some errors have further fields."""

    error: str
    code: str
    request_id: str


def json_response(body: object, status: int = 200) -> Response:
    """`body` is encoded unless it is bytes already."""
    data = body if isinstance(body, bytes) else orjson.dumps(body)
    return TrioResponse(data, status, content_type="application/json")


def error_body(refusal: Refusal, request_id: str) -> bytes:
    error = Error(error=refusal.message, code=refusal.code.name, request_id=request_id)
    return orjson.dumps({**error, **refusal.details})


def secret_response(body: object, status: int = 200) -> Response:
    """An answer that holds a secret. Its route ignores Idempotency-Key, which would store it."""
    response = json_response(body, status)
    response.headers["Cache-Control"] = "no-store"
    return response


def rooms_envelope(refusal: Refusal, request_id: str) -> Response:
    return json_response(error_body(refusal, request_id), refusal.code.status)


def error_response(error: Exception, exchange: Exchange, envelope: Envelope) -> Response:
    refusal = as_refusal(error, exchange.id)
    exchange.refusal = refusal.code.name
    response = envelope(refusal, exchange.shown_id)
    if refusal.retry_after is not None:
        response.headers["Retry-After"] = str(max(1, math.ceil(refusal.retry_after)))
    if response.status_code == 401:
        detail = ', error="invalid_token"' if refusal.code is Code.invalid_token else ""
        response.headers.setdefault("WWW-Authenticate", f'Bearer realm="signalbox"{detail}')
    if isinstance(error, http.MethodNotAllowed):
        response.headers["Allow"] = ", ".join(sorted(error.valid_methods or ()))
    if refusal.code is Code.upgrade_required:
        response.headers["Upgrade"] = "websocket"
    return response


def as_refusal(error: Exception, request_id: str) -> Refusal:
    match error:
        case Refusal():
            return error
        case StorageUnavailable():
            message = f"Nothing was stored, because {error}."
            return Refusal(Code.unavailable, message, retry_after=_STORAGE_RETRY_SECONDS)
        case http.NotFound():
            return Refusal(Code.not_found, "There is no such route.")
        case http.MethodNotAllowed():
            return Refusal(Code.method_not_allowed, "This route does not have that method.")
        case http.BadRequest():
            return Refusal(Code.invalid_request, "This route cannot take that kind of request.")
    log.error("request %s failed", request_id, exc_info=error)
    return Refusal(Code.internal, f"The server failed. Its log has the cause, under {request_id}.")
