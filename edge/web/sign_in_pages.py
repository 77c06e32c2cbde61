"""Signing a browser in and out, and approving a machine's code."""

import hmac
from typing import Annotated, Literal
from urllib.parse import quote, unquote

from pydantic import AfterValidator, BaseModel, Field
from quart import Response

from edge.access import sessions
from edge.access.admission import Need
from edge.access.providers.base import Flow, Provider
from edge.access.sessions import Origin, SignedIn
from edge.api.page_endpoint import SESSION_COOKIE
from edge.api.routes import Call
from edge.api.sign_in_routes import TypedPassword
from edge.common import tokens
from edge.common.cleaning import scrub_line
from edge.common.times import SECOND
from edge.core.errors import Code, Refusal
from edge.web.answers import HOME, SIGN_IN, SIGN_OUT, own_address, page, redirect, set_cookie
from edge.web.pages import Pages
from storage import accounts

_FLOW_COOKIE, _NEXT_COOKIE = "signalbox_flow", "signalbox_next"
_FLOW_SECONDS = 600

ROUTES = pages = Pages()

_Typed = Annotated[str, Field(max_length=200)]


class Onward(BaseModel):
    next: Annotated[str, AfterValidator(own_address)] = HOME


class Arrival(Onward):
    unsent: bool = False  # a form came after its sign-in had ended


class PasswordForm(Onward):
    login: _Typed = ""
    password: TypedPassword = ""


class CodeForm(BaseModel):
    code: _Typed = ""
    decision: Literal["approve", "deny"] = "approve"


class Callback(BaseModel):
    state: str = ""
    code: str = ""
    error: str = ""


@pages.view(SIGN_IN, Need.NOTHING, Arrival)
async def sign_in_form(call: Call) -> Response:
    services = call.services
    if call.principal.kind == "browser" and not call.problem:  # such as in another tab
        return redirect(call, call.input.next)
    return page(
        call,
        "sign_in.html",
        first_run=not await services.database.read(accounts.every),
        passwords=services.settings.accounts.passwords,
        providers=list(services.access.providers.values()),
        next=own_address(call.body.get("next", call.input.next)),
        unsent=call.input.unsent,
    )


@pages.form(SIGN_IN, Need.NOTHING, PasswordForm, on=sign_in_form)
async def sign_in(call: Call) -> Response:
    _require_a_place_for_the_cookie(call)
    form, origin = call.input, Origin("browser", call.address)
    signed_in = await call.services.access.sign_in_with_password(form.login, form.password, origin)
    return _welcome(call, signed_in, form.next)


@pages.form(SIGN_OUT, Need.BROWSER, on=sign_in_form)
async def sign_out(call: Call) -> Response:
    await call.act(sessions.sign_out)
    return set_cookie(call, redirect(call, SIGN_IN, "You are signed out."), SESSION_COOKIE, "", 0)


@pages.view("/auth/<provider>/start", Need.NOTHING, Onward)
async def go_to_provider(call: Call) -> Response:
    secret = tokens.new_secret("")
    provider, flow = _provider_and_flow(call, secret)
    response = redirect(call, await provider.authorization_url(flow))
    set_cookie(call, response, _FLOW_COOKIE, secret, _FLOW_SECONDS)
    return set_cookie(call, response, _NEXT_COOKIE, quote(call.input.next), _FLOW_SECONDS)


@pages.view("/auth/<provider>/callback", Need.NOTHING, Callback)
async def return_from_provider(call: Call) -> Response:
    secret, sent = call.request.cookies.get(_FLOW_COOKIE, ""), call.input
    provider, flow = _provider_and_flow(call, secret)
    if not (secret and hmac.compare_digest(sent.state.encode(), flow.state.encode())):
        message = "This sign-in was not started in this browser, or took over ten minutes."
        raise Refusal(Code.sign_in_failed, message)
    if sent.error or not sent.code:
        reason = scrub_line(sent.error[:200], 60) or "no code"
        raise Refusal(Code.denied, f"{provider.label} did not sign you in ({reason}).")
    origin = Origin("browser", call.address)
    signed_in = await call.services.access.sign_in_with_provider(provider, flow, sent.code, origin)
    wanted = own_address(unquote(call.request.cookies.get(_NEXT_COOKIE, "")))
    return set_cookie(call, _welcome(call, signed_in, wanted), _FLOW_COOKIE, "", 0)


@pages.view("/auth/cli", Need.BROWSER)
async def code_form(call: Call) -> Response:
    return page(call, "approve.html")


@pages.form("/auth/cli", Need.BROWSER, CodeForm, on=code_form)
async def decide_code(call: Call) -> Response:
    approve = call.input.decision == "approve"
    call.services.access.login_codes.decide(call.input.code, call.principal, approve=approve)
    return page(call, "decided.html", approved=approve)


def _require_a_place_for_the_cookie(call: Call) -> None:
    """A browser drops a Secure cookie in silence, where it would not send Sec-Fetch-Site."""
    headers = call.request.headers
    is_plain = headers.get("Origin", "").startswith("http:") and "Sec-Fetch-Site" not in headers
    if is_plain and call.server_url.startswith("https:"):
        message = f"A sign-in is kept only over HTTPS. Open {call.server_url} and sign in there."
        raise Refusal(Code.failed_precondition, message)


def _provider_and_flow(call: Call, secret: str) -> tuple[Provider, Flow]:
    provider = call.services.access.providers.get(call.path_values["provider"])
    if not provider:
        raise Refusal(Code.not_found, "This server has no such sign-in provider.")
    # With the name mixed in, one provider's answer cannot finish a trip to another.
    redirect_uri = f"{call.server_url}/auth/{provider.name}/callback"
    return provider, Flow(provider.name + secret, redirect_uri)


def _welcome(call: Call, signed_in: SignedIn, wanted: str) -> Response:
    seconds = sessions.BROWSER_SESSION_MS // SECOND
    return set_cookie(call, redirect(call, wanted), SESSION_COOKIE, signed_in.token, seconds)
