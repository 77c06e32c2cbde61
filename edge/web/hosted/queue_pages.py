"""A stream's merge queue."""

from pydantic import BaseModel
from quart import Response

from edge.access.admission import Need
from edge.api.routes import Call
from edge.web.hosted.visit import REPO, Visit
from edge.web.pages import Pages
from edge.web.templating import counted

_MOST_WAITING, _MOST_PAST = 200, 30

ROUTES = pages = Pages()


class OnStream(BaseModel):
    stream: str = ""


@pages.view(f"{REPO}/queue", Need.IDENTITY, OnStream)
async def show_queue(call: Call) -> Response:
    visit = Visit(call)
    stream = await visit.or_default(call.input.stream)
    entries = (await visit("Integration.ListQueue", stream=stream)).entries
    waiting = [entry for entry in entries if entry.state == "queued"]
    past = [entry for entry in reversed(entries) if entry.state != "queued"][:_MOST_PAST]
    ids = {entry.proposal for entry in waiting[:_MOST_WAITING] + past}
    return await visit.page(
        "queue",
        stream=stream,
        streams=(await visit("Stream.List")).streams,
        waiting=waiting[:_MOST_WAITING],
        waiting_count=len(waiting),
        past=past,
        proposals={one: (await visit("Proposal.Get", id=one)).proposal for one in ids},
    )


@pages.form(f"{REPO}/queue/run", Need.IDENTITY, OnStream, on=show_queue)
async def run_queue(call: Call) -> str:
    ran = await Visit(call)("Integration.RunQueue", stream=call.input.stream, keep_waiting=True)
    landed = sum(entry.state == "done" for entry in ran.processed)
    others = (len(ran.waiting), "still waiting"), (len(ran.processed) - landed, "turned away")
    said = [f"Landed {counted(landed, 'proposal')}", *(f"{n} {what}" for n, what in others if n)]
    return f"{', '.join(said)}."
