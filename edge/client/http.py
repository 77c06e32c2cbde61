"""Calls a Signalbox server, and turns whatever goes wrong into one readable error."""

import ipaddress
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

from edge.client.home import server_address
from edge.common.cleaning import scrub_line

# Git's credential helper needs a `Server` at each fetch and push, and never calls it.
if TYPE_CHECKING:
    import httpx

_TIMEOUT_SECONDS = 60
_IGNORE_DATES = 0x200000  # OpenSSL's X509_V_FLAG_NO_CHECK_TIME
_UNKNOWN_CA = re.compile(r"unable to get local issuer|self.signed certificate")
_ADD_THE_CA = ". Add the server's CA to this system's store, or name its file in SSL_CERT_FILE"

# The certificate of each server on this host, by its URL. '' if it has none.
_own_servers: dict[str, str] = {}
_public_urls: dict[str, str] = {}


class CallFailed(Exception):
    """The message is fit to show to a person. `code` is the server's, if it answered."""

    def __init__(self, message: str, code: str | None = None) -> None:
        super().__init__(message)
        self.code = code


def know_own_server(url: str, certificate: str, public_url: str = "") -> None:
    """From now on `url` is called directly, and trusted only if it holds that certificate's key."""
    _own_servers[server_address(url)] = certificate
    _public_urls[server_address(url)] = public_url


def url_for_others(url: str) -> str:
    """A server on this host is called at an address that Git and teammates cannot use."""
    return _public_urls.get(url) or url


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def http_client(url: str, timeout: float) -> "httpx.Client":
    """Trusts the system's CAs, so a company's own works. It never follows a redirect."""
    import ssl

    import httpx

    # Loading the CAs takes longer than a whole call to a plain address.
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if certificate := _own_servers.get(url):
        # It is called by its local address, and an admin must get in even once it has expired.
        tls.check_hostname = False
        tls.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN | _IGNORE_DATES
        tls.load_verify_locations(cadata=certificate)
    elif url.startswith("https:"):
        tls = ssl.create_default_context()
    # A proxy would be shown the token, and could not reach this machine's own addresses anyway.
    is_local = url in _own_servers or is_loopback(url)
    return httpx.Client(base_url=url, timeout=timeout, verify=tls, trust_env=not is_local)


class Server(NamedTuple):
    url: str
    token: str = ""
    room: str = ""  # a key or a ref

    def call(
        self, method: str, path: str, /, headers: Mapping[str, str] | None = None, **fields: object
    ) -> Any:
        """Fields go in the body of a POST, and otherwise in the query. None leaves one out."""
        return self.send(method, path, {k: v for k, v in fields.items() if v is not None}, headers)

    def send(
        self, method: str, path: str, fields: Any, headers: Mapping[str, str] | None = None
    ) -> Any:
        import httpx

        sent = {"Authorization": self.token and f"Bearer {self.token}"}
        sent |= {"x-agentmash-room": self.room, **(headers or {})}
        place: dict[str, Any] = {"json" if method == "POST" else "params": fields}
        try:
            with http_client(self.url, _TIMEOUT_SECONDS) as client:
                response = client.request(
                    method, path, headers={k: v for k, v in sent.items() if v}, **place
                )
        except (UnicodeEncodeError, httpx.LocalProtocolError):
            # The library's own message would show the token.
            raise CallFailed("a token or an argument has characters that cannot be sent") from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            hint = _ADD_THE_CA if _UNKNOWN_CA.search(str(error)) else ""
            raise CallFailed(f"cannot reach {self.url}: {error}{hint}") from None
        return answer_of(response, self.url)


def answer_of(response: "httpx.Response", url: str) -> Any:
    try:
        answer = response.json()
        if response.is_success:
            return answer
        # AGWP wraps its errors; the rooms API does not.
        error = answer["error"]
        message, code = (
            (error, answer["code"]) if isinstance(error, str) else (error["message"], error["code"])
        )
    except (ValueError, KeyError, TypeError, RecursionError):
        raise CallFailed(
            f"{url} answered {response.status_code}, and not as Signalbox does"
        ) from None
    raise CallFailed(scrub_line(f"{message} ({code})", 500), code)
