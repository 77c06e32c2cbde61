"""The viewer's own account and personal tokens."""

from pydantic import BaseModel, model_validator
from quart import Response

from edge.access import people, personal_tokens, sessions
from edge.access.admission import Need
from edge.access.personal_tokens import NewToken, TokenMade
from edge.api import people_routes, token_routes
from edge.api.decoding import from_body
from edge.api.page_endpoint import SESSION_COOKIE
from edge.api.routes import Call
from edge.api.sign_in_routes import TypedPassword
from edge.rooms import directory
from edge.web.answers import SIGN_IN, page, redirect, set_cookie
from edge.web.pages import Pages, Question, Words
from storage import accounts

ROUTES = pages = Pages()


class PasswordChange(people_routes.OwnPassword):
    again: TypedPassword

    @model_validator(mode="after")
    def _agrees(self) -> "PasswordChange":
        if self.again != self.password:
            raise ValueError("The new password was not typed the same both times")
        return self


class TokenForm(BaseModel):
    name: str = ""
    read_only: bool = False
    repos: Words = []
    days: int | None = None


class Named(BaseModel):
    name: str = "this token"


@pages.view("/account", Need.MACHINE)
async def account(call: Call) -> Response:
    found = accounts.by_login(call.services.database.inline, call.principal.login)
    assert found
    has_password = found.provider == people.LOCAL and call.services.settings.accounts.passwords
    return page(
        call,
        "account.html",
        provider=found.provider,
        has_password=has_password,
        grants=sorted(set(call.principal.authority.grants)),
    )


@pages.form("/account/password", Need.MACHINE, PasswordChange, on=account)
async def change_password(call: Call) -> str:
    await people_routes.change_own_password(call)
    return "Your password is changed, and your other browsers and machines are signed out."


def _before_signing_out(_call: Call) -> Question:
    consequence = "Each of your browsers and machines must sign in again. Personal tokens stay."
    return Question("Sign out everywhere?", consequence, "Sign out everywhere")


@pages.form("/account/sign-out", Need.MACHINE, on=account, asks=_before_signing_out)
async def sign_out_everywhere(call: Call) -> Response:
    await call.act(lambda act: sessions.sign_out(act, everywhere=True))
    response = redirect(call, SIGN_IN, "You are signed out everywhere.")
    return set_cookie(call, response, SESSION_COOKIE, "", 0)


@pages.view("/keys", Need.MACHINE)
async def keys(call: Call, made: TokenMade | None = None) -> Response:
    viewer, now, database = call.principal, call.services.clock(), call.services.database
    tokens = await database.read(lambda db: personal_tokens.listed(db, viewer, now))
    rooms = await database.read(lambda db: directory.rooms_of(db, viewer)) if made else []
    limit = made["repos"] if made else None
    reached = [room for room in rooms if not limit or room.repo in limit]
    return page(call, "keys.html", tokens=tokens, made=made, rooms=reached)


@pages.form("/keys", Need.MACHINE, TokenForm, on=keys)
async def create_token(call: Call) -> Response:
    form: TokenForm = call.input
    fields = {
        "name": form.name,
        "scopes": ["read"] if form.read_only else ["read", "write"],
        "repos": form.repos or None,
        "expires_in_days": form.days,
    }
    wanted = from_body(NewToken, fields)
    return await keys(call, await call.act(lambda act: personal_tokens.create(act, wanted)))


def _before_revoking(call: Call) -> Question:
    consequence = "Whatever uses it is refused from now on, and its streams close."
    return Question(f"Revoke {call.input.name}?", consequence, "Revoke token")


@pages.form("/keys/<id>/revoke", Need.MACHINE, Named, on=keys, asks=_before_revoking)
async def revoke_token(call: Call) -> str:
    await token_routes.revoke_token(call)
    return "The token is revoked."
