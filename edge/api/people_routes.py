"""Routes for the server's admins: accounts, the bootstrap token and the audit log."""

from typing import Annotated

from pydantic import BaseModel, Field
from quart import Response

from edge.access import people, roles
from edge.access.acts import Act
from edge.access.admission import Need
from edge.access.names import Login
from edge.access.principal import BOOTSTRAP_ADMIN
from edge.api.audit_pages import AuditQuery, audit_page
from edge.api.responses import json_response, secret_response
from edge.api.routes import UNVERSIONED, Call, Routes
from edge.api.sign_in_routes import TypedPassword
from edge.common.identities import USER
from edge.core.errors import Code, Refusal
from storage import accounts
from storage.accounts import Account

ROUTES = route = Routes(prefixes=UNVERSIONED)


class NewPassword(BaseModel):
    password: Annotated[str, Field(min_length=8, max_length=1024)]


class NewUser(NewPassword):
    login: Login
    admin: bool = False


class OwnPassword(NewPassword):
    current_password: TypedPassword


def _login(call: Call) -> str:
    return call.path_values["login"].lower()


async def _set_password(call: Call, login: str) -> Response:
    password_hash = await call.services.access.passwords.hash(call.input.password)
    account = await call.act(lambda act: people.set_password(act, login, password_hash))
    return json_response(people.describe(account))


@route("POST /users", Need.SERVER_ADMIN, NewUser)
async def add_user(call: Call) -> Response:
    sent: NewUser = call.input
    password_hash = await call.services.access.passwords.hash(sent.password)

    def add(act: Act) -> Account:
        if sent.admin:
            roles.grant(act, USER + sent.login, "", "admin")
        return people.add_local(act, sent.login, password_hash)

    return json_response(people.describe(await call.act(add)), 201)


@route("GET /users", Need.SERVER_ADMIN)
async def list_users(call: Call) -> Response:
    found = await call.services.database.read(accounts.every)
    return json_response({"users": list(map(people.describe, found))})


@route("POST /users/<login>/password", Need.SERVER_ADMIN, NewPassword)
async def reset_password(call: Call) -> Response:
    return await _set_password(call, _login(call))


@route("POST /api/password", Need.MACHINE, OwnPassword)
async def change_own_password(call: Call) -> Response:
    login = call.principal.login
    await call.services.access.check_password(login, call.input.current_password, call.address)
    return await _set_password(call, login)


@route("POST /users/<login>/disable", Need.SERVER_ADMIN)
async def disable_user(call: Call) -> Response:
    account = await call.act(lambda act: people.set_disabled(act, _login(call), True))
    return json_response(people.describe(account))


@route("POST /users/<login>/enable", Need.SERVER_ADMIN)
async def enable_user(call: Call) -> Response:
    account = await call.act(lambda act: people.set_disabled(act, _login(call), False))
    return json_response(people.describe(account))


@route("GET /admin/audit", Need.SERVER_ADMIN, AuditQuery)
async def server_audit(call: Call) -> Response:
    return json_response(await audit_page(call, None))


@route("POST /admin/bootstrap/rotate", Need.SERVER_ADMIN)
async def rotate_bootstrap(call: Call) -> Response:
    return secret_response({"token": await call.act(call.services.access.bootstrap.rotate)})


@route("POST /admin/bootstrap/disable", Need.SERVER_ADMIN)
async def disable_bootstrap(call: Call) -> Response:
    await call.act(call.services.access.bootstrap.turn_off)
    return json_response({"ok": True})


@route("POST /admin/bootstrap/recover", Need.NOTHING)
async def recover_bootstrap(call: Call) -> Response:
    access, token = call.services.access, call.presented.bearer
    if not access.bootstrap.is_newly_in_folder(token):
        raise Refusal(Code.invalid_token, "Run `signalbox bootstrap recover` on the server's host.")
    await access.act(BOOTSTRAP_ADMIN, lambda act: access.bootstrap.recover(act, token))
    return json_response({"ok": True})
