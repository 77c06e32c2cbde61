"""`GET /metrics`, for Prometheus."""

from quart import Response
from quart_trio.wrappers import TrioResponse

from edge.access.admission import Need
from edge.api.routes import UNVERSIONED, Call, Routes

ROUTES = Routes(prefixes=UNVERSIONED)

_TEXT_FORMAT = "text/plain; version=0.0.4; charset=utf-8"


@ROUTES("GET /metrics", Need.METRICS)
async def metrics(call: Call) -> Response:
    """Read the server's metrics."""
    from edge.api.metrics import exposition  # a server that nobody scrapes is spared the library

    headers = {"Cache-Control": "no-store"}
    return TrioResponse(await exposition(call.services), 200, headers, content_type=_TEXT_FORMAT)
