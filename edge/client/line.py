"""Quick calls to a server: kept-alive connections, a hard timeout, no retry, and a back-off."""

import math
import ssl
import time
from collections.abc import Mapping
from contextlib import closing
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import urlencode, urlsplit

import httpx

from edge.client import threads
from edge.client.backoff import Backoff
from edge.client.home import Home
from edge.client.http import CallFailed, answer_of, is_loopback
from edge.common.cleaning import scrub_line

# Under the server's and most proxies' idle limits, so that neither closes a connection as we send.
_LIMITS = httpx.Limits(max_connections=None, max_keepalive_connections=16, keepalive_expiry=50)
_SLOW_SECONDS = 0.25


class Unreachable(CallFailed):
    """The server gave no answer."""


class BackingOff(Unreachable):
    """The server was not called, since it failed a moment ago."""


class Route(NamedTuple):
    """How the caller's environment says to reach a server."""

    proxy: str | None
    ca_file: str | None
    ca_folder: str | None


class Line:
    """`patience` is the shortest timeout, in seconds, whose passing counts against the server."""

    def __init__(self, url: str, home: Home, environ: Mapping[str, str], patience: float) -> None:
        self.url = url
        self.backoff = Backoff(home, url)
        self._route = _route_to(url, environ)
        self._patience = patience

    def call(
        self,
        method: str,
        path: str,
        headers: Mapping[str, str],
        fields: Mapping[str, Any],
        timeout: float,
        ignore_backoff: bool = False,
    ) -> Any:
        if not ignore_backoff and (left := self.backoff.seconds_left()):
            raise BackingOff(f"{self.url} did not answer; the next try is in {math.ceil(left)} s")
        if timeout <= 0:
            raise Unreachable(f"no time was left to call {self.url}")
        request = self._request(method, path, headers, fields, timeout)
        started = time.monotonic()
        outcome = self._exchange_within(request, timeout)
        if isinstance(outcome, httpx.Response):
            self.backoff.answered()
            return answer_of(outcome, self.url)
        if isinstance(outcome, httpx.LocalProtocolError):  # its message would show the token
            raise CallFailed("a token has characters that cannot be sent")
        if isinstance(outcome, httpx.TimeoutException):
            if timeout >= self._patience:
                self.backoff.failed(slowly=True)
            raise Unreachable(f"{self.url} did not answer within {timeout * 1000:.0f} ms")
        # A connection that breaks at once says little: it may have been an old, kept-alive one.
        slowly = time.monotonic() - started > _SLOW_SECONDS
        if slowly or isinstance(outcome, httpx.ConnectError):
            self.backoff.failed(slowly=slowly)
        raise Unreachable(scrub_line(f"cannot reach {self.url}: {outcome}", 500))

    def _request(
        self,
        method: str,
        path: str,
        headers: Mapping[str, str],
        fields: Mapping[str, Any],
        timeout: float,
    ) -> httpx.Request:
        sent = {name: value for name, value in fields.items() if value is not None}
        try:
            query = f"?{urlencode(sent)}" if sent and method != "POST" else ""
            return httpx.Request(
                method,
                self.url + path + query,
                headers=headers,
                json=sent if method == "POST" else None,
                extensions={"timeout": httpx.Timeout(timeout).as_dict()},
            )
        except (UnicodeEncodeError, httpx.InvalidURL):
            raise CallFailed("a token or an argument cannot be sent as it is") from None

    def _exchange_within(
        self, request: httpx.Request, timeout: float
    ) -> httpx.Response | Exception:
        """On a thread, since a socket's timeout covers neither a name lookup nor a trickle."""
        deadline = time.monotonic() + timeout

        def exchange() -> httpx.Response:
            transport = _transport(self._route, self.url.startswith("https:"))
            return _read_by(deadline, transport.handle_request(request))

        try:
            return threads.start(exchange).result(timeout)
        except TimeoutError:
            return httpx.TimeoutException("")
        except Exception as error:
            return error


def _read_by(deadline: float, response: httpx.Response) -> httpx.Response:
    chunks = []
    with closing(response):
        for chunk in response.iter_raw():
            if time.monotonic() > deadline:
                raise httpx.TimeoutException("")
            chunks.append(chunk)
    return httpx.Response(response.status_code, content=b"".join(chunks))


def transport_to(url: str, environ: Mapping[str, str]) -> httpx.HTTPTransport:
    """The whole process shares it, so it must not be closed."""
    return _transport(_route_to(url, environ), url.startswith("https:"))


@lru_cache(maxsize=8)
def _transport(route: Route, is_tls: bool) -> httpx.HTTPTransport:
    """A transport follows no redirect and keeps no cookie."""
    if is_tls:
        tls = ssl.create_default_context(cafile=route.ca_file, capath=route.ca_folder)
    else:  # loading the CAs takes longer than a whole call
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    return httpx.HTTPTransport(verify=tls, proxy=route.proxy, limits=_LIMITS, trust_env=False)


def _route_to(url: str, environ: Mapping[str, str]) -> Route:
    def setting(name: str) -> str | None:
        return environ.get(name) or environ.get(name.upper()) or None

    parts = urlsplit(url)
    proxy = setting(f"{parts.scheme}_proxy") or setting("all_proxy")
    if proxy and (is_loopback(url) or _is_bypassed(parts.netloc, setting("no_proxy") or "")):
        proxy = None
    if proxy and "://" not in proxy:
        proxy = f"http://{proxy}"
    return Route(proxy, setting("ssl_cert_file"), setting("ssl_cert_dir"))


def _is_bypassed(netloc: str, no_proxy: str) -> bool:
    import urllib.request

    bypass = urllib.request.proxy_bypass_environment  # type: ignore[attr-defined]
    return bool(bypass(netloc, {"no": no_proxy}))
