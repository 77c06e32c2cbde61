"""Administration: people, roles, rooms and policies, and the audit log."""

from pydantic import BaseModel
from quart import Response

from edge.access import membership, patterns
from edge.access.admission import Need
from edge.access.permissions import ROLES
from edge.access.roles import MANAGE
from edge.api import people_routes
from edge.api.audit_pages import AuditQuery, audit_page
from edge.api.people_routes import NewPassword, NewUser
from edge.api.routes import Call
from edge.common.identities import USER, identity_of
from edge.rooms import directory
from edge.web.answers import page, redirect
from edge.web.home_page import More
from edge.web.operations import operate
from edge.web.pages import Pages, Question
from storage import accounts

ROUTES = pages = Pages()


class Binding(BaseModel):
    subject: str
    role: str
    repo: str = patterns.EVERYTHING

    def as_request(self) -> dict[str, str]:
        subject = identity_of(self.subject.strip())
        return {"subject": subject, "role": self.role, "repo": self.repo.strip()}


def _runs_the_server(call: Call) -> bool:
    return call.principal.authority.can(MANAGE, patterns.EVERYTHING)


def admin_page(call: Call, name: str, **values: object) -> Response:
    return page(call, f"admin/{name}.html", runs_the_server=_runs_the_server(call), **values)


@pages.view("/admin", Need.IDENTITY)
async def first_tab(call: Call) -> Response:
    return redirect(call, "/admin/people" if _runs_the_server(call) else "/admin/roles")


@pages.view("/admin/people", Need.SERVER_ADMIN)
async def people(call: Call) -> Response:
    everyone = await call.services.database.read(accounts.every)
    bindings = (await operate(call, "Admin.ListRoles")).bindings
    held: dict[str, list[object]] = {}
    for binding in bindings:
        held.setdefault(binding.subject, []).append(binding)
    passwords = call.services.settings.accounts.passwords
    return admin_page(call, "people", people=everyone, held=held, passwords=passwords)


@pages.form("/admin/people", Need.SERVER_ADMIN, NewUser, on=people)
async def add_person(call: Call) -> str:
    await people_routes.add_user(call)
    then = "is an admin" if call.input.admin else "needs a role to enter a room"
    return f"{call.input.login} can sign in, and {then}."


def _before_disabling(call: Call) -> Question:
    consequence = "Their sign-ins and tokens, and all that they minted, stop until enabled."
    return Question(f"Disable {call.path_values['login']}?", consequence, "Disable account")


@pages.form("/admin/people/<login>/disable", Need.SERVER_ADMIN, on=people, asks=_before_disabling)
async def disable_person(call: Call) -> str:
    await people_routes.disable_user(call)
    return f"{call.path_values['login']} is disabled."


@pages.form("/admin/people/<login>/enable", Need.SERVER_ADMIN, on=people)
async def enable_person(call: Call) -> str:
    await people_routes.enable_user(call)
    return f"{call.path_values['login']} is enabled."


@pages.view("/admin/people/<login>/password", Need.SERVER_ADMIN)
async def password_form(call: Call) -> Response:
    return page(call, "admin/password.html", login=call.path_values["login"])


@pages.form("/admin/people/<login>/password", Need.SERVER_ADMIN, NewPassword, on=password_form)
async def set_password(call: Call) -> Response:
    await people_routes.reset_password(call)
    return redirect(call, "/admin/people", f"{call.path_values['login']} has a new password.")


@pages.view("/admin/roles", Need.IDENTITY)
async def roles(call: Call) -> Response:
    listed = await operate(call, "Admin.ListRoles")
    return admin_page(call, "roles", listed=listed, roles=ROLES, can=call.principal.authority.can)


@pages.form("/admin/roles", Need.IDENTITY, Binding, on=roles)
async def grant_role(call: Call) -> str:
    made = await operate(call, "Admin.GrantRole", **call.input.as_request())
    said = f"{made.subject} has the {made.role} role on {made.repo}."
    login = made.subject.removeprefix(USER)
    is_one_person = login != made.subject and patterns.is_literal(login)
    # It may be granted ahead of a first sign-in, but is more often a slip of the keys.
    if is_one_person and not accounts.by_login(call.services.database.inline, login):
        said += " No account has that name yet."
    return said


def _before_revoking_role(call: Call) -> Question:
    sent: Binding = call.input
    consequence = f"{sent.subject} loses the {sent.role} role on {sent.repo} at once."
    return Question("Revoke this role?", consequence, "Revoke role")


@pages.form("/admin/roles/revoke", Need.IDENTITY, Binding, on=roles, asks=_before_revoking_role)
async def revoke_role(call: Call) -> str:
    await operate(call, "Admin.RevokeRole", **call.input.model_dump())
    return "The role is revoked."


@pages.view("/admin/places", Need.IDENTITY, More)
async def places(call: Call) -> Response:
    viewer = call.principal
    rooms = await call.services.database.read(lambda db: directory.rooms_of(db, viewer))
    listed = await operate(call, "Repository.List", page_token=call.input.after)
    return admin_page(
        call,
        "places",
        rooms=[room for room in rooms if membership.administers(viewer, room)],
        repos=[repo for repo in listed.repos if viewer.authority.can("policy.write", repo.name)],
        more=listed.next_page_token,
    )


@pages.view("/admin/audit-log", Need.SERVER_ADMIN, AuditQuery)
async def audit_log(call: Call) -> Response:
    return admin_page(call, "audit", log=await audit_page(call, None))
