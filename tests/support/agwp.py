"""Calls AGWP operations by name, with JSON in and out, so that one test serves every transport."""

import json
from contextlib import asynccontextmanager, contextmanager
from functools import partial
from urllib.parse import quote

import pytest

from edge.common.agwp import agwp_pb2 as pb
from edge.common.agwp.json_mapping import BadField, from_json, to_json
from edge.common.agwp.methods import METHODS, PLACEHOLDER, REPO_PLACEHOLDER
from tests.support.grpc_calls import blocking, channel_to, error_of, grpc, stub
from tests.support.server import bearer
from tests.support.streams import SseReader

REPO = "acme/shop"
ANSWERED = set()  # in the test that is running


class Failed(Exception):
    def __init__(self, error):
        super().__init__(error)
        self.error, self.code, self.message = error, error["code"], error["message"]


class Client:
    """`await client("Stream.Create", name="x")`. `repo` is filled in; bytes fields are base64."""

    def __init__(self, api, token):
        self.api, self.token = api, token

    def using(self, token):
        return type(self)(self.api, token)

    async def __call__(self, name, /, headers=None, **fields):
        """A download gives its bytes."""
        method = METHODS[name]
        answer = await self.call(
            method, {"repo": REPO, **fields} if method.capability else fields, headers or {}
        )
        self._answered(name)
        return answer

    def _answered(self, name):
        ANSWERED.add(f"{name} over {self.transport}")

    async def failure(self, name, /, **fields):
        with pytest.raises(Failed) as failed:
            await self(name, **fields)
        return failed.value

    async def code(self, name, /, **fields):
        return (await self.failure(name, **fields)).code


class HttpClient(Client):
    transport = "http"

    async def call(self, method, fields, headers):
        path = method.path
        if method.capability:
            path = path.replace(REPO_PLACEHOLDER, fields.pop("repo"))
        path = PLACEHOLDER.sub(lambda m: quote(fields.pop(m[1]), safe="/" if m[2] else ""), path)
        place = {"json" if method.has_body else "params": fields}
        response = await self._send(method.verb, path, headers, **place)
        return response.content if method.streams_responses else response.json()

    async def upload(self, object_id, envelope, repo=REPO):
        """Whether the object was new."""
        path = f"/v1/repos/{repo}/objects/{object_id}"
        response = await self._send("PUT", path, {}, content=envelope)
        self._answered("Object.Upload")
        return response.json()["stored"]

    @asynccontextmanager
    async def subscribe(self, repo=REPO, headers=None, **fields):
        """Gives a function that awaits the next event, and raises Failed at the stream's end."""

        async def next_event():
            while (lines := await reader.block()) != [": heartbeat"]:
                frame = dict(line.split(": ", 1) for line in lines)
                if frame.get("event") == "error":
                    raise Failed(json.loads(frame["data"])["error"])
                if "data" in frame:
                    event = json.loads(frame["data"])
                    assert (frame["id"], frame["event"]) == (str(event["seq"]), event["topic"])
                    return event
            return to_json(pb.Event(topic="heartbeat"))

        path, headers = f"/v1/repos/{repo}/events", bearer(self.token) | (headers or {})
        async with self.api.http.stream("GET", path, params=fields, headers=headers) as response:
            if response.status_code != 200:
                raise Failed(json.loads(await response.aread())["error"])
            reader = SseReader(response)
            self._answered("Event.Subscribe")
            yield next_event

    async def _send(self, verb, path, headers, **content):
        response = await self.api.http.request(
            verb, path, headers=bearer(self.token) | headers, **content
        )
        if response.status_code != 200:
            raise Failed(response.json()["error"])
        return response


class GrpcClient(Client):
    transport = "grpc"

    async def call(self, method, fields, headers):
        try:
            request = from_json(fields, method.request())
        except BadField as error:  # protobuf cannot say it, so it is refused before it is sent
            refusal = pb.ErrorInfo(code="invalid_argument", message=str(error))
            raise Failed(to_json(refusal)) from None
        with self._calling(method, headers) as call:
            if method.streams_responses:
                return await blocking(lambda: b"".join(chunk.data for chunk in call(request)))
            return to_json(await blocking(call, request))

    async def upload(self, object_id, envelope, repo=REPO):
        """Whether the object was new."""

        def request(start, size=2**20):
            data, last = envelope[start : start + size], start + size >= len(envelope)
            chunk = {"object_id": object_id, "total_size": len(envelope), "data": data}
            return pb.UploadRequest(repo=repo, chunk=pb.ObjectChunk(**chunk, last=last))

        with self._calling(METHODS["Object.Upload"], {}) as call:
            requests = map(request, range(0, len(envelope) or 1, 2**20))
            answer = await blocking(call, requests)
        self._answered("Object.Upload")
        return bool(answer.stored)

    @asynccontextmanager
    async def subscribe(self, repo=REPO, headers=None, **fields):
        async def next_event():
            try:
                return to_json(await blocking(next, events))
            except grpc.RpcError as failure:
                raise Failed(error_of(failure)) from None

        with self._calling(METHODS["Event.Subscribe"], headers or {}) as call:
            events = call(pb.SubscribeRequest(repo=repo, **fields))
            if "ag-after-seq" not in dict(await blocking(events.initial_metadata)):
                await next_event()
            self._answered("Event.Subscribe")
            yield next_event

    @contextmanager
    def _calling(self, method, headers):
        """Each call has its own connection, since a jump of the clock would end an idle one."""
        metadata = {name.lower(): text for name, text in (bearer(self.token) | headers).items()}
        timeout = int(metadata.pop("request-timeout", 0)) / 1000 or None
        with channel_to(self.api.port) as channel:
            try:
                yield partial(stub(channel, method), metadata=[*metadata.items()], timeout=timeout)
            except grpc.RpcError as failure:
                raise Failed(error_of(failure)) from None


TRANSPORTS = {client.transport: client for client in (HttpClient, GrpcClient)}
