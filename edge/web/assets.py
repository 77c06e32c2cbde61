"""The files in `static/`, at addresses that change whenever any of them does."""

import gzip
import hashlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from quart import Response
from quart_trio.wrappers import TrioResponse

from edge.access.admission import Need
from edge.api.routes import UNVERSIONED, Call, Routes
from edge.core.errors import Code, Refusal

_TYPES = {
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
}

ROUTES = route = Routes(prefixes=UNVERSIONED)


class _Asset(NamedTuple):
    content_type: str
    plain: bytes
    gzipped: bytes


@cache
def _assets() -> dict[str, _Asset]:
    paths = sorted(Path(__file__).with_name("static").iterdir())
    contents = {path: path.read_bytes() for path in paths if path.suffix in _TYPES}
    return {
        path.name: _Asset(_TYPES[path.suffix], data, gzip.compress(data, mtime=0))
        for path, data in contents.items()
    }


@cache
def _version() -> str:
    """One for all of them, so that a script can import another by its bare name."""
    return hashlib.sha256(b"".join(asset.plain for asset in _assets().values())).hexdigest()[:12]


def asset_url(name: str) -> str:
    if name not in _assets():
        raise LookupError(f"static/{name} is missing")
    return f"/static/{_version()}/{name}"


def takes_gzip(call: Call) -> bool:
    return call.request.accept_encodings["gzip"] > 0


@route("GET /static/<version>/<name>", Need.NOTHING)
async def serve_asset(call: Call) -> Response:
    if not (asset := _assets().get(call.path_values["name"])):
        raise Refusal(Code.not_found, "There is no such file.")
    # A page from before an upgrade gets today's file, which must not be kept under its old name.
    is_current = call.path_values["version"] == _version()
    headers = {
        "Cache-Control": "public, max-age=31536000, immutable" if is_current else "no-store",
        "Vary": "Accept-Encoding",
        "X-Content-Type-Options": "nosniff",
    }
    if takes_gzip(call):
        headers["Content-Encoding"] = "gzip"
    body = asset.gzipped if takes_gzip(call) else asset.plain
    return TrioResponse(body, 200, headers, content_type=asset.content_type)
