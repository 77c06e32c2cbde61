"""The route that streams a backup to an admin."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack

import trio
from quart import Response
from quart_trio.wrappers import TrioResponse

from edge.access.admission import Need
from edge.api.routes import UNVERSIONED, Call, Routes
from edge.core.errors import Refusal
from edge.repos.backup import taking_backup
from storage.folder import DataFolder

ROUTES = Routes(prefixes=UNVERSIONED)

_HEADERS = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}


@ROUTES("POST /admin/backup", Need.BACKUP)
async def take_backup(call: Call) -> Response:
    services, held = call.services, AsyncExitStack()
    call.exchange.closers.append(held.aclose)
    await call.act(lambda act: act.note("backup.take"))
    folder = DataFolder(services.settings.server.data_dir)
    pieces = await held.enter_async_context(taking_backup(services.repos, folder))

    async def body() -> AsyncIterator[bytes]:
        while _is_still_admitted(call) and (
            piece := await trio.to_thread.run_sync(next, pieces, b"")
        ):
            yield piece

    response = TrioResponse(body(), headers=_HEADERS, content_type="application/x-tar")
    response.timeout = None
    return response


def _is_still_admitted(call: Call) -> bool:
    try:
        call.services.access.gate.admit(call.route.need, call.presented)
    except Refusal:
        return False
    return True
