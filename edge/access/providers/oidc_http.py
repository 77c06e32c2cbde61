"""Calls to the provider. Whatever goes wrong becomes a refusal that quotes none of its answer."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

import httpx
import orjson
import trio
from pydantic import BaseModel, ValidationError

from edge.access.providers.transport import TIMEOUT_SECONDS, http_client, refused_certificate
from edge.core.errors import Code, Refusal

# Far above a key set with certificate chains, or a person with thousands of groups.
MAX_ANSWER_BYTES = 2**20
RETRY_SECONDS = 10

Model = TypeVar("Model", bound=BaseModel)


def unavailable(cause: str) -> Refusal:
    message = f"The OIDC provider is unavailable: {cause}."
    return Refusal(Code.unavailable, message, retry_after=RETRY_SECONDS)


@contextmanager
def deadline() -> Iterator[None]:
    """httpx times each read, which a provider that trickles its answer would never trip."""
    with trio.move_on_after(TIMEOUT_SECONDS) as scope:
        yield
    if scope.cancelled_caught:
        raise _too_slow()


class Answer(NamedTuple):
    source: str  # what was asked, in words for a message
    status: int
    body: bytes

    def json(self) -> dict[str, Any]:
        """Empty unless the body is a JSON object."""
        try:
            document = orjson.loads(self.body)
        except orjson.JSONDecodeError:
            return {}
        return document if isinstance(document, dict) else {}

    def read_as(self, model: type[Model]) -> Model:
        if self.status != 200:
            raise unavailable(f"its {self.source} answered with status {self.status}")
        try:
            return model.model_validate_json(self.body)
        except ValidationError as error:
            field = error.errors()[0]["loc"]
        fault = f"has no usable `{field[0]}`" if field else "is not a JSON object"
        raise unavailable(f"the answer from its {self.source} {fault}")


async def ask(
    tls: ssl.SSLContext,
    source: str,
    url: str,
    *,
    form: dict[str, str] | None = None,
    authorization: str | None = None,
) -> Answer:
    """A GET, or a POST of `form`. Redirects are not followed: they could take a secret along."""
    headers = {"accept": "application/json"}
    if authorization:
        headers["authorization"] = authorization
    body = bytearray()
    try:
        async with (
            http_client(tls) as http,
            http.stream("POST" if form else "GET", url, data=form, headers=headers) as response,
        ):
            async for piece in response.aiter_bytes():
                body += piece
                if len(body) > MAX_ANSWER_BYTES:
                    raise unavailable(f"the answer from its {source} is over 1 MiB")
    except httpx.TimeoutException:
        raise _too_slow() from None
    except (httpx.HTTPError, httpx.InvalidURL, OSError, UnicodeError) as error:
        raise unavailable(_explain(source, error)) from None
    return Answer(source, response.status_code, bytes(body))


def _too_slow() -> Refusal:
    return unavailable(f"it did not answer within {TIMEOUT_SECONDS} seconds")


def _explain(source: str, error: Exception) -> str:
    if refused := refused_certificate(error):
        reason = refused.verify_message.rstrip(".")
        return f"its certificate was refused ({reason}). A private CA goes in oidc.ca_file"
    if isinstance(error, httpx.ConnectError):
        return f"no connection could be made to its {source}"
    return f"the call to its {source} failed ({type(error).__name__})"
