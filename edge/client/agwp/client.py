"""Calls any operation of the .proto by its name, over HTTP."""

import hashlib
import io
import time
import uuid
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from functools import partial
from itertools import chain, count
from typing import TYPE_CHECKING, Any, BinaryIO, Self, TypeVar

import httpx
import orjson

from edge.client.agwp import retrying
from edge.client.agwp.encoding import Encoded, encode, path_of
from edge.client.agwp.errors import AgwpError, failure_in, network_failures, not_signalbox
from edge.client.agwp.event_stream import events_in
from edge.client.agwp.renewing import RenewedToken
from edge.client.home import server_address
from edge.client.http import http_client
from edge.common.agwp.json_mapping import to_json
from edge.common.agwp.methods import METHODS, Method
from edge.common.times import SECOND, now_ms

if TYPE_CHECKING:
    from edge.common.signing import Signer

T = TypeVar("T")
Answer = dict[str, Any]
_Build = Callable[[dict[str, str]], httpx.Request]  # given the headers that say who calls

_CHUNK_BYTES = 1024 * 1024
# Lets the server's own `deadline_exceeded` arrive before the socket is given up.
_GRACE_SECONDS = 5
_PUSH = "git-receive-pack"
_GIT_HEADERS = {
    "Content-Type": "application/x-git-upload-pack-request",
    "Git-Protocol": "version=2",
}


class Client:
    """Keeps its connections open, and may be shared between threads.

    With an enrolled `key` in place of a token, it gets its own tokens and renews them.
    """

    def __init__(
        self,
        url: str,
        token: str = "",
        *,
        key: "Signer | None" = None,
        tokens: RenewedToken | None = None,
        transport: httpx.BaseTransport | None = None,
        repo: str = "",
        run_id: str = "",
        timeout: float = 60,
        attempts: int = 4,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self.url = server_address(url)
        self.repo, self.run_id, self.timeout = repo, run_id, timeout
        self._token, self._attempts, self._sleep = token, attempts, sleep
        self._http = (
            httpx.Client(base_url=self.url, timeout=timeout, transport=transport)
            if transport
            else http_client(self.url, timeout)
        )
        self._tokens = RenewedToken(partial(self._exchange, key)) if key and not token else tokens

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def call(self, operation: str, /, **fields: Any) -> Answer:
        """The answer's JSON. None leaves a field out, and `from_` stands for `from`."""
        method = METHODS[operation]
        if method.streams_requests or method.streams_responses:
            raise TypeError(f"{operation} streams: use upload(), download() or events()")
        if retrying.takes_key(method) and not fields.get("idempotency_key"):
            fields["idempotency_key"] = uuid.uuid4().hex
        request = self._encode(method, fields)
        try:
            return self._repeating(method, lambda: self._json(self._send(method, request)))
        except AgwpError as error:
            error.idempotency_key = fields.get("idempotency_key", "")
            raise

    def each(self, operation: str, /, **fields: Any) -> Iterator[Any]:
        """Every row of a listing. A page is fetched only when it is needed."""
        answered = METHODS[operation].response.DESCRIPTOR.fields
        (rows,) = (field.name for field in answered if field.is_repeated)
        while True:
            page = self.call(operation, **fields)
            yield from page.get(rows, ())
            if not (token := page.get("next_page_token")):
                return
            fields["page_token"] = token

    def upload(self, content: bytes | BinaryIO, kind: str = "blob", *, repo: str = "") -> str:
        """Stores a Git object, and gives its id. A file is streamed, and must be seekable."""
        source = io.BytesIO(content) if isinstance(content, bytes) else content
        size = source.seek(0, io.SEEK_END)
        header = f"{kind} {size}\0".encode()

        def envelope() -> Iterator[bytes]:
            source.seek(0)
            return chain([header], iter(partial(source.read, _CHUNK_BYTES), b""))

        digest = hashlib.sha1(usedforsecurity=False)
        for chunk in envelope():
            digest.update(chunk)
        method, object_id = METHODS["Object.Upload"], digest.hexdigest()
        request = Encoded(path_of(method, {"repo": repo or self.repo, "object_id": object_id}))
        length = len(header) + size
        self._repeating(method, lambda: self._json(self._send(method, request, envelope, length)))
        return object_id

    def download(self, operation: str, /, **fields: Any) -> Generator[bytes, None, None]:
        """Tree.GetFile or Object.Get, in pieces. An answer that is cut short raises."""
        method = METHODS[operation]
        send = partial(self._send, method, self._encode(method, fields))
        with closing(self._repeating(method, send)) as response, network_failures(self.url):
            yield from response.iter_bytes()

    def git_fetch(self, request: bytes, *, repo: str = "") -> Generator[bytes, None, None]:
        """The answer, in pieces, to one request in version 2 of Git's protocol."""
        url = f"{_git_path(repo or self.repo)}/git-upload-pack"

        def build(credential: dict[str, str]) -> httpx.Request:
            headers = _GIT_HEADERS | credential
            return self._http.build_request("POST", url, content=request, headers=headers)

        with closing(self._signed_in(build)) as response, network_failures(self.url):
            yield from response.iter_bytes()

    def git_push(self, request: bytes = b"") -> bytes:
        """The answer to a push that is safe to repeat. With no request, the server's refs."""
        verb, route = ("POST", _PUSH) if request else ("GET", f"info/refs?service={_PUSH}")
        url = f"{_git_path(self.repo)}/{route}"
        headers = {"Content-Type": f"application/x-{_PUSH}-request", "ag-run": self.run_id}

        def build(credential: dict[str, str]) -> httpx.Request:
            sent = {name: value for name, value in headers.items() if value} | credential
            return self._http.build_request(verb, url, content=request, headers=sent)

        def attempt() -> bytes:
            with closing(self._signed_in(build)) as response, network_failures(self.url):
                return response.read()

        return self._repeating(METHODS["Object.Upload"], attempt)

    def replay(self, after_seq: int = 0, topics: str = "", *, repo: str = "") -> Iterator[Answer]:
        """The events so far."""
        while events := self.call(
            "Event.Replay", repo=repo or self.repo, topics=topics, after_seq=after_seq
        )["events"]:
            yield from events
            after_seq = events[-1]["seq"]

    def events(
        self,
        after_seq: int | None = None,
        topics: str = "",
        *,
        repo: str = "",
        on_break: Callable[[AgwpError], object] = lambda error: None,
    ) -> Generator[Answer, None, None]:
        """Events from now, or after `after_seq`: each once and in order, across any outage."""
        repo = repo or self.repo
        # Asked at once, so that "now" is this call and a wrong address is an error, not an outage.
        latest = self.call("Event.Replay", repo=repo, limit=1)["latest_seq"]
        return self._follow(repo, topics, latest if after_seq is None else after_seq, on_break)

    def _follow(
        self, repo: str, topics: str, seq: int, on_break: Callable[[AgwpError], object]
    ) -> Generator[Answer, None, None]:
        method, failures = METHODS["Event.Subscribe"], 0
        # Heartbeats come well within the timeout, so silence means a dead connection.
        fields = {"repo": repo, "topics": topics, "heartbeat_ms": min(15_000, self._ms() // 3)}
        while True:
            response = None
            try:
                response = self._send(method, encode(method, fields | {"after_seq": seq}))
                failures = 0
                with closing(response), network_failures(self.url):
                    for event in events_in(response.iter_bytes()):
                        seq = event["seq"]
                        yield event
                raise AgwpError(f"{self.url} ended the stream", retryable=True)
            except (ValueError, KeyError, TypeError):
                raise not_signalbox(self.url) from None
            except AgwpError as error:
                if response and self._tokens and error.code == "unauthenticated":
                    continue  # the stream outlived its token
                if not error.retryable:
                    raise
                if (failures := failures + 1) == 1:
                    on_break(error)
                self._sleep(retrying.pause_after(error, failures))

    def _ms(self) -> int:
        return max(1, round(self.timeout * 1000))

    def _encode(self, method: Method, fields: dict[str, Any]) -> Encoded:
        return encode(method, {"repo": self.repo} | fields if method.capability else fields)

    def _repeating(self, method: Method, attempt: Callable[[], T]) -> T:
        failures = count(1)
        while True:
            try:
                return attempt()
            except AgwpError as error:
                pause = retrying.pause_after(error, failed := next(failures))
                may_repeat = error.retryable and retrying.is_repeatable(method)
                is_spent = failed >= self._attempts or pause > retrying.LONGEST_PAUSE_SECONDS
                if is_spent or not may_repeat:
                    raise
            self._sleep(pause)

    def _send(
        self,
        method: Method,
        request: Encoded,
        upload: Callable[[], Iterator[bytes]] | None = None,
        size: int = 0,
    ) -> httpx.Response:
        """A successful response, whose body has yet to be read."""
        headers = {
            "ag-run": self.run_id,
            "Request-Timeout": "" if upload or method.streams_responses else str(self._ms()),
            "Content-Type": "application/json" if request.body else "",
        }
        if upload:
            headers |= {"Content-Type": "application/octet-stream", "Content-Length": str(size)}

        def build(credential: dict[str, str]) -> httpx.Request:
            return self._http.build_request(
                method.verb,
                request.path,
                params=request.query,
                content=upload() if upload else request.body,
                headers={name: value for name, value in headers.items() if value} | credential,
                timeout=self.timeout + _GRACE_SECONDS,
            )

        return self._sent(build, self._token) if method.is_open else self._signed_in(build)

    def _exchange(self, key: "Signer") -> tuple[str, float]:
        """A token for the key, and half of its life."""
        made = self.call("Admin.ExchangeServiceKey", **to_json(key.prove(now_ms())))
        # Both times are the server's, so this machine's clock may differ from it.
        life_ms = made["credential"]["expires_at_ms"] - made["credential"]["created_at_ms"]
        return made["token"], life_ms / SECOND / 2

    def _signed_in(self, build: _Build) -> httpx.Response:
        if not self._tokens:
            return self._sent(build, self._token)
        token = self._tokens.current()
        try:
            return self._sent(build, token)
        except AgwpError as error:
            if error.code != "unauthenticated":
                raise
        # Refused at the door, so any call is safe to send again.
        self._tokens.forget(token)
        return self._sent(build, self._tokens.current())

    def _sent(self, build: _Build, token: str) -> httpx.Response:
        with network_failures(self.url):
            request = build({"Authorization": f"Bearer {token}"} if token else {})
            response = self._http.send(request, stream=True)
            if response.is_success:
                return response
            with closing(response):
                response.read()
        raise failure_in(response, self.url)

    def _json(self, response: httpx.Response) -> Answer:
        with closing(response), network_failures(self.url):
            body = response.read()
        try:
            return {**orjson.loads(body)}
        except (ValueError, TypeError):
            raise not_signalbox(self.url) from None


def _git_path(repo: str) -> str:
    path = path_of(METHODS["Repository.Describe"], {"repo": repo})
    return f"/git/{path.removeprefix('/v1/repos/')}.git"
