"""One error for every way in which a call can fail."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import httpx

from edge.client.http import CallFailed
from edge.common.cleaning import scrub_line

_GATEWAY_STATUSES = (502, 503, 504)
_GIT_ROUTES = (".git/git-upload-pack", ".git/git-receive-pack", ".git/info/refs")
_GIT_CODES = {401: "unauthenticated", 403: "permission_denied"}


class AgwpError(CallFailed):
    """`code` is None if Signalbox gave no answer. `str()` is safe to print."""

    def __init__(self, message: str, code: str | None = None, *, retryable: bool = False) -> None:
        super().__init__(message, code)
        self.retryable = retryable
        self.retry_after_ms = 0
        self.request_id = ""
        self.details: Mapping[str, Any] = {}
        self.idempotency_key = ""  # what the call carried, for asking after its outcome


def refusal(info: Mapping[str, Any]) -> AgwpError:
    """From the server's ErrorInfo."""
    code = info["code"]
    message = scrub_line(f"{info['message']} ({code})", 2000)
    error = AgwpError(message, code, retryable=info.get("retryable") is True)
    error.retry_after_ms = int(info.get("retry_after_ms", 0))
    error.request_id = info.get("request_id", "")
    error.details = info.get("details", {})
    return error


def failure_in(response: httpx.Response, url: str) -> AgwpError:
    if response.url.path.endswith(_GIT_ROUTES) and "X-Request-Id" in response.headers:
        # Git's routes refuse in plain words.
        code = _GIT_CODES.get(response.status_code)
        is_transient = response.status_code in (429, *_GATEWAY_STATUSES)
        return AgwpError(scrub_line(response.text, 500), code, retryable=is_transient)
    try:
        return refusal(response.json()["error"])
    except (ValueError, KeyError, TypeError, RecursionError):
        return not_signalbox(url, response.status_code)


def not_signalbox(url: str, status: int = 200) -> AgwpError:
    message = f"{url} answered {status}, and not as Signalbox does"
    return AgwpError(message, retryable=status in _GATEWAY_STATUSES)


def unsendable(message: str) -> AgwpError:
    return AgwpError(scrub_line(message, 500), "invalid_argument")


@contextmanager
def network_failures(url: str) -> Iterator[None]:
    try:
        yield
    except (UnicodeEncodeError, httpx.LocalProtocolError, httpx.InvalidURL):
        # The library's own message would show the token.
        raise unsendable("a token or an argument has characters that cannot be sent") from None
    except (httpx.ConnectError, httpx.ConnectTimeout) as error:
        raise AgwpError(f"cannot reach {url}: {error}", retryable=True) from None
    except httpx.HTTPError as error:
        cause = scrub_line(str(error) or type(error).__name__, 200)
        message = f"no whole answer from {url}, though the call may have taken effect: {cause}"
        raise AgwpError(message, retryable=True) from None
