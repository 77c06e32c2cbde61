"""A room's settings, keys, developer tokens and audit log, for its admins."""

from quart import Response

from edge.access import developer_tokens
from edge.access.admission import Need
from edge.api import room_admin_routes as api
from edge.api.audit_pages import AuditQuery, audit_page
from edge.api.routes import Call
from edge.rooms import administration, requests
from edge.rooms.visit import retention_days
from edge.web.answers import HOME, page, redirect
from edge.web.board.routes import room_page
from edge.web.pages import Pages, Question
from edge.web.templating import counted

ROUTES = pages = Pages()

_ADMIN = Need.ROOM_ADMIN


@pages.view("/r/<ref>/settings", _ADMIN)
async def settings(call: Call, issued: str = "") -> Response:
    room = call.room
    tokens = await call.services.database.read(lambda db: developer_tokens.listed(db, room.id))
    return room_page(
        call,
        "room/settings.html",
        tokens=[token for token in tokens if not token["revoked"]],
        issued=issued,
        usual_days=call.services.settings.rooms.retention_days,
        usual_grace=administration.DEFAULT_GRACE_MINUTES,
    )


def _before_keeping_less(call: Call) -> Question | None:
    defaults = call.services.settings.rooms
    days = call.input.retention_days or defaults.retention_days
    if days >= retention_days(call.room, defaults):
        return None
    consequence = f"What is older than {counted(days, 'day')} will be erased for good."
    return Question("Keep less history?", consequence, "Save and erase")


@pages.form(
    "/r/<ref>/settings", _ADMIN, requests.SettingsChange, on=settings, asks=_before_keeping_less
)
async def save_settings(call: Call) -> str:
    # A box that is not ticked is not sent, so here a missing field means its default.
    wanted = call.input.model_dump() | {"branch_memory": "branch_memory" in call.body}
    changes = {name: new for name, new in wanted.items() if new != getattr(call.room, name)}
    call.input = requests.SettingsChange(**changes)
    await api.change_settings(call)
    return "The settings are saved."


def _before_rotating(call: Call) -> Question:
    when = "after its grace period" if call.input.grace_minutes != 0 else "at once"
    consequence = f"The present key stops working {when}. Whoever uses it will need the new one."
    return Question(f"Replace the key of {call.room.label}?", consequence, "Replace key")


@pages.form("/r/<ref>/rotate", _ADMIN, requests.Rotation, on=settings, asks=_before_rotating)
async def rotate_key(call: Call) -> Response:
    key, grace_ends = await api.new_key(call)
    return page(call, "room_key.html", room=call.room, key=key, grace_ends=grace_ends)


def _before_ending_grace(_call: Call) -> Question:
    consequence = "Every key but the newest stops working at once."
    return Question("End the old keys?", consequence, "End old keys")


@pages.form("/r/<ref>/end-old-keys", _ADMIN, on=settings, asks=_before_ending_grace)
async def end_old_keys(call: Call) -> str:
    await api.revoke_old_keys(call)
    return "Only the newest key works now."


@pages.form("/r/<ref>/connect", _ADMIN, requests.Connection, on=settings)
async def connect(call: Call) -> str:
    await api.connect(call)
    return f"The room is connected to {call.input.repo}."


def _before_disconnecting(call: Call) -> Question:
    consequence = "The right to push there will no longer open this room. Its key still will."
    return Question(f"Disconnect from {call.room.repo}?", consequence, "Disconnect")


@pages.form("/r/<ref>/disconnect", _ADMIN, on=settings, asks=_before_disconnecting)
async def disconnect(call: Call) -> Response:
    await api.disconnect(call)
    # Whoever ran it as the repository's admin may now have no say in it.
    return redirect(call, HOME, f"{call.room.label} is disconnected.")


@pages.form("/r/<ref>/tokens", _ADMIN, api.Developer, on=settings)
async def issue_token(call: Call) -> Response:
    room, name = call.room, call.input.developer
    token = await call.act(lambda act: developer_tokens.issue_by_admin(act, room.id, name))
    return await settings(call, token)


def _before_revoking(call: Call) -> Question:
    consequence = "Reports that carry it are refused from now on."
    return Question(f"Revoke the token of {call.input.developer}?", consequence, "Revoke token")


@pages.form("/r/<ref>/tokens/revoke", _ADMIN, api.Developer, on=settings, asks=_before_revoking)
async def revoke_token(call: Call) -> str:
    await api.revoke_developer_tokens(call)
    return "The token is revoked."


def _before_purging(call: Call) -> Question:
    what = "prompts" if call.input.scope == "prompts" else "history"
    consequence = "This cannot be undone. Live claims stay."
    return Question(f"Erase the {what} of {call.room.label}?", consequence, f"Erase {what}")


@pages.form("/r/<ref>/purge", _ADMIN, requests.Purge, on=settings, asks=_before_purging)
async def purge(call: Call) -> str:
    await api.purge(call)
    return "The prompts are erased." if call.input.scope == "prompts" else "The history is erased."


def _before_deleting(call: Call) -> Question:
    consequence = "Its history and claims are erased and its keys end. This cannot be undone."
    return Question(f"Delete {call.room.label}?", consequence, "Delete room")


@pages.form("/r/<ref>/delete", _ADMIN, on=settings, asks=_before_deleting)
async def delete(call: Call) -> Response:
    await api.delete_room(call)
    return redirect(call, HOME, f"{call.room.label} is deleted.")


@pages.view("/r/<ref>/audit", Need.ROOM_RECORDS, AuditQuery)
async def audit_log(call: Call) -> Response:
    log = await audit_page(call, call.room.id)
    return room_page(call, "room/audit.html", log=log)
