"""Streams that come and go, each resuming where it left off."""

from contextlib import aclosing, suppress

import httpx
import orjson
import trio
import trio_websocket

_STAY_SECONDS, _AWAY_SECONDS = 60, 2  # on average
_FULL = 429


def numbered(frame):
    """Its id, and a mark that its writer can also know. None for a frame that is not stored."""
    if "seq" in frame:
        return frame["seq"], f"{frame['topic']} {frame['payload']['target']}"
    match frame.get("type"):
        case "event":
            return frame["id"], frame["event"]["change_summary"]
        case "claim" | "claim_released":
            return frame["id"], f"{frame['type']} {frame['claim']['task']}"
    return (frame["id"], frame["type"]) if "id" in frame else None


class Reader:
    def __init__(self, target, feed, websocket=False):
        self.target, self.feed, self._websocket = target, feed, websocket
        self.position = 0

    async def come_and_go(self, chance, speed):
        while True:
            await trio.sleep(chance.uniform(0, 2 * _AWAY_SECONDS / speed))
            with trio.move_on_after(chance.expovariate(speed / _STAY_SECONDS)):
                await self.follow(self.feed.deliver)

    async def follow(self, deliver):
        """Until the connection ends."""
        life = await self.target.is_up()
        self._is_open = False

        def take(text):
            if found := numbered(orjson.loads(text)):
                deliver(self.position, *found)
                self.position = found[0]
                self.target.counts["frames"] += 1

        try:
            with suppress(httpx.TransportError, trio_websocket.HandshakeError):
                status = await (self._over_websocket if self._websocket else self._over_sse)(take)
                if status == _FULL:  # a place is freed a moment after its reader has left
                    self.target.counts["streams refused at the budget"] += 1
                    return
                if status:
                    self.target.refused(status, self.feed.path)
                    return
            self.target.broke(life, self.feed.path)
        finally:
            self.target.open_streams -= self._is_open

    def _opened(self):
        self._is_open, target = True, self.target
        target.open_streams += 1
        target.most_streams = max(target.most_streams, target.open_streams)
        target.counts["resumed streams"] += self.position > 0

    async def _over_sse(self, take):
        headers = self.feed.headers | {"Last-Event-ID": str(self.position)}
        async with (
            self.target.client(headers) as http,
            http.stream("GET", self.feed.path) as response,
            aclosing(response.aiter_lines()) as lines,
        ):
            if response.status_code != 200:
                return response.status_code
            self._opened()
            data = None
            async for line in lines:
                if line.startswith("data: "):
                    data = line.removeprefix("data: ")
                elif data and not line:  # a kill can cut a frame short
                    data = take(data)
        return None

    async def _over_websocket(self, take):
        path = f"/live?last_event_id={self.position}"
        options = {"use_ssl": False, "extra_headers": list(self.feed.headers.items())}
        try:
            async with trio_websocket.open_websocket(
                "127.0.0.1", self.target.port, path, **options
            ) as connection:
                self._opened()
                with suppress(trio_websocket.ConnectionClosed):
                    while True:
                        take(await connection.get_message())
        except trio_websocket.ConnectionRejected as rejection:
            return rejection.status_code
        return None
