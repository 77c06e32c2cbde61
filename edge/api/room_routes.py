"""The room routes. Each is served under /api/v1 and without it, by the same code."""

from collections.abc import Callable, Mapping
from typing import Any, Literal

import orjson
from pydantic import BaseModel
from quart import Response

from edge.access.admission import Need
from edge.api.responses import json_response
from edge.api.routes import BOTH, UNVERSIONED, V1_ONLY, Call, Route
from edge.common.shapes import Check
from edge.core import idempotency
from edge.join import board, checks
from edge.rooms import (
    activity,
    answers,
    branches,
    check,
    claims,
    collisions,
    directory,
    events,
    requests,
    settling,
)
from edge.rooms.visit import Change, Created, Visit
from storage.database import Db
from storage.writer import Transaction

Read = Callable[[Visit, Any], Mapping[str, object]]
Write = Callable[[Change, Any], Mapping[str, object] | Created]


def _read(
    path: str,
    summary: str,
    read: Read,
    takes: type[BaseModel],
    gives: object,
    *,
    runs: Literal["inline", "on a thread"] = "on a thread",
) -> Route:
    async def handle(call: Call) -> Response:
        naming = call.admission.naming

        def answer(db: Db) -> bytes:
            return orjson.dumps(read(call.services.rooms.visit(db, call.room, naming), call.input))

        database = call.services.database
        body = database.read_inline(answer) if runs == "inline" else await database.read(answer)
        return json_response(body)

    return Route("GET", path, summary, Need.ROOM, handle, takes, gives, prefixes=BOTH)


def _check(summary: str, prefixes: tuple[str, ...], *, with_advice: bool) -> Route:
    plain = check.check_with_advice if with_advice else check.check

    async def handle(call: Call) -> Response:
        services, room, query = call.services, call.room, call.input
        database = services.database
        visit = services.rooms.visit(database.inline, room, call.admission.naming)
        if repo_id := services.repos.ids.get(room.repo or ""):
            answer = await checks.check(database, visit, repo_id, query, with_advice=with_advice)
        else:
            answer = database.read_inline(lambda _db: plain(visit, query))
        return json_response(orjson.dumps(answer))

    takes = requests.CheckQuery
    return Route("GET", "/check", summary, Need.ROOM, handle, takes, Check, prefixes=prefixes)


def _write(
    path: str,
    summary: str,
    write: Write,
    takes: type[BaseModel],
    gives: object,
    statuses: tuple[int, ...],
) -> Route:
    async def handle(call: Call) -> Response:
        key = call.request.headers.get("Idempotency-Key")
        attempt = None
        if key is not None:
            attempt = idempotency.attempt(
                key, call.principal.credential, call.room.ref, path, call.body
            )

        def perform(txn: Transaction) -> idempotency.Outcome:
            result = write(
                call.services.rooms.change(txn, call.room.id, call.admission.naming), call.input
            )
            if isinstance(result, Created):
                return idempotency.Outcome(201, orjson.dumps(result.answer))
            return idempotency.Outcome(200, orjson.dumps(result))

        outcome = await call.services.database.write(
            lambda txn: idempotency.once(txn, attempt, lambda: perform(txn))
        )
        if outcome.replayed:
            call.exchange.headers.append((b"idempotent-replayed", b"true"))
        return json_response(outcome.body, outcome.status)

    return Route("POST", path, summary, Need.ROOM, handle, takes, gives, statuses, idempotent=True)


# fmt: off
ROUTES = [
    _check("Ask who else is in a file, with advice for the agent", V1_ONLY, with_advice=True),
    _check("Ask who else is in a file", UNVERSIONED, with_advice=False),
    _write("/events", "Report an edit, a prompt or the end of a session",
           events.record_event, requests.NewEvent, answers.EventRecorded, (201,)),
    _read("/events", "List events, newest first",
          events.list_events, requests.EventsQuery, answers.Events),
    _write("/claims", "Claim paths and symbols, or renew an until-merge claim",
           claims.make_claim, requests.NewClaim, answers.ClaimMade, (201, 200)),
    _read("/claims", "List live claims",
          claims.list_claims, requests.ClaimsQuery, answers.Claims),
    _write("/claims/release", "Release one claim, or a session's claims",
           claims.release_claims, requests.Release, answers.Released, (200,)),
    _read("/collisions", "List files that two developers have both edited",
          board.collisions, requests.CollisionsQuery, answers.Collisions),
    _write("/resolutions", "Mark a collision as dealt with",
           collisions.resolve, requests.NewResolution, answers.Resolved, (201,)),
    _read("/activity", "Read everything that is going on in the room",
          board.activity, requests.ActivityQuery, answers.Activity),
    _read("/team", "Read what each teammate is doing",
          activity.team, requests.AskerQuery, answers.Team),
    _read("/branches", "List the caller's unmerged work",
          branches.own_branches, requests.BranchesQuery, answers.Branches),
    _write("/branches/settled", "Report that work was merged, landed or deleted",
           settling.settle, requests.Settlement, answers.Settled, (200,)),
    _read("/room", "Describe the room",
          directory.describe_room, requests.NoQuery, answers.RoomInfo, runs="inline"),
]
# fmt: on
