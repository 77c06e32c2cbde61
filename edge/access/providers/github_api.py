"""Calls to GitHub: where they go, and what each kind of failure is called."""

import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from email.utils import parsedate_to_datetime
from typing import NamedTuple, TypeVar

import httpx
import trio
from pydantic import BaseModel, TypeAdapter, ValidationError

from edge.access.providers.transport import TIMEOUT_SECONDS, http_client, refused_certificate
from edge.core.errors import Code, Refusal

# Each call has `TIMEOUT_SECONDS`. This bounds them together, and leaves time for a person with
# thousands of repositories, whose pages GitHub wants fetched one after another.
TOTAL_SECONDS = 120
# A full page of repositories is under 1 MiB.
MAX_ANSWER_BYTES = 8 * 2**20
MAX_REDIRECTS = 5
# GitHub's advice for a limit that names no time, and the length of its longest window.
DEFAULT_WAIT_SECONDS = 60
MAX_WAIT_SECONDS = 3600

Shape = TypeVar("Shape")


class Site(NamedTuple):
    web: httpx.URL
    api: httpx.URL

    @classmethod
    def at(cls, url: str) -> "Site":
        """GitHub is never served below a path, so any address on the site names it."""
        typed = httpx.URL(url)
        web = httpx.URL(scheme=typed.scheme, host=typed.host, port=typed.port, path="/")
        host = web.host.removeprefix("www.").removeprefix("api.")
        if host == "github.com" or host.endswith(".ghe.com"):
            return cls(web.copy_with(host=host), web.copy_with(host=f"api.{host}"))
        return cls(web, web.join("api/v3/"))


class _Error(BaseModel):
    message: str


class Answer(NamedTuple):
    head: httpx.Response
    body: bytes

    @property
    def status(self) -> int:
        return self.head.status_code

    @property
    def error(self) -> str | None:
        """GitHub's reason. A proxy's error page has none, and says nothing about what exists."""
        try:
            return _Error.model_validate_json(self.body).message
        except ValidationError:
            return None

    def is_error(self, *statuses: int) -> bool:
        return self.status in statuses and self.error is not None

    def read(self, shape: TypeAdapter[Shape]) -> Shape:
        if self.status != 200:
            raise unavailable(f"answered with status {self.status}")
        try:
            return shape.validate_json(self.body)
        except ValidationError:
            # Its text quotes the body, which may hold a token.
            raise unavailable("sent an answer that is not from its API") from None


def unavailable(problem: str) -> Refusal:
    return Refusal(Code.unavailable, f"GitHub {problem}. Try again later.")


def rate_limited(seconds: float) -> Refusal:
    message = f"GitHub's rate limit is used up. Try again in {seconds:.0f} s."
    return Refusal(Code.unavailable, message, retry_after=seconds)


class Session:
    """A few calls over one connection. `token` goes to the API's own host and nowhere else."""

    def __init__(self, site: Site, http: httpx.AsyncClient) -> None:
        self._site = site
        self._http = http
        self.token = ""

    async def post_form(self, path: str, form: dict[str, str]) -> Answer:
        url, headers = self._site.web.join(path), {"Accept": "application/json"}
        return await self._send(self._http.build_request("POST", url, data=form, headers=headers))

    async def get(self, target: str) -> Answer:
        """`target` is a path below the API, or a link that the API gave."""
        headers = {"Accept": "application/vnd.github+json"}
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        url = api = self._site.api
        for _ in range(MAX_REDIRECTS + 1):
            url = url.join(target)
            if (url.scheme, url.netloc) != (api.scheme, api.netloc):
                raise unavailable("pointed to another host, which was not followed")
            answer = await self._send(self._http.build_request("GET", url, headers=headers))
            if not answer.head.has_redirect_location:
                return answer
            target = answer.head.headers["location"]
        raise unavailable("redirected too many times")

    async def _send(self, request: httpx.Request) -> Answer:
        body = bytearray()
        # The client's own timeout starts again with every byte that arrives.
        with trio.fail_after(TIMEOUT_SECONDS):
            head = await self._http.send(request, stream=True)
            try:
                async for chunk in head.aiter_bytes():
                    body += chunk
                    if len(body) > MAX_ANSWER_BYTES:
                        raise unavailable("sent an answer that is too large")
            finally:
                await head.aclose()
        answer = Answer(head, bytes(body))
        if _is_rate_limit(answer):
            raise rate_limited(_seconds_to_wait(head.headers))
        return answer


@asynccontextmanager
async def calling(site: Site, tls: ssl.SSLContext) -> AsyncIterator[Session]:
    """The causes are dropped, since a client's error can quote the header that holds a token."""
    try:
        with trio.fail_after(TOTAL_SECONDS):
            async with http_client(tls) as http:
                http.headers["User-Agent"] = "signalbox"
                yield Session(site, http)
    except (trio.TooSlowError, httpx.TimeoutException):
        raise unavailable("did not answer in time") from None
    except httpx.ConnectError as error:
        if refused_certificate(error):
            message = "GitHub's certificate is not trusted. Check this server's github.ca_file."
            raise Refusal(Code.unavailable, message) from None
        raise unavailable(f"cannot be reached at {site.web.host}") from None
    except (httpx.HTTPError, httpx.InvalidURL, ssl.SSLError, ValueError) as error:
        raise unavailable(f"could not be asked ({type(error).__name__})") from None


def _is_rate_limit(answer: Answer) -> bool:
    """Status 403 also means "forbidden", and a secondary limit may show only in the message."""
    headers = answer.head.headers
    return answer.status == 429 or (
        answer.status == 403
        and (
            "retry-after" in headers
            or headers.get("x-ratelimit-remaining") == "0"
            or "rate limit" in (answer.error or "").lower()
        )
    )


def _seconds_to_wait(headers: httpx.Headers) -> int:
    seconds = DEFAULT_WAIT_SECONDS
    with suppress(KeyError, ValueError, OverflowError):
        if "retry-after" in headers:
            seconds = int(headers["retry-after"])
        elif headers["x-ratelimit-remaining"] == "0":
            # Both times are by GitHub's clock, so ours may be wrong.
            now = parsedate_to_datetime(headers["date"]).timestamp()
            seconds = int(headers["x-ratelimit-reset"]) - int(now)
    return min(max(seconds, 1), MAX_WAIT_SECONDS)
