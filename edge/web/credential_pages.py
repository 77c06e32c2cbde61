"""Minted credentials and service keys."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field
from quart import Response

from edge.access.admission import Need
from edge.access.permissions import ROLES
from edge.access.roles import MANAGE, grants_of
from edge.access.scoped_tokens import EVERYONE
from edge.api.routes import Call
from edge.common.agwp import agwp_pb2 as pb
from edge.common.identities import identity_of
from edge.web.admin_pages import admin_page
from edge.web.operations import operate
from edge.web.pages import Pages, Question, Words

ROUTES = pages = Pages()


class Minting(BaseModel):
    subject: str = ""
    description: str = ""
    repos: Words = []
    streams: Words = []
    like: Literal["", "reader", "writer", "reviewer", "integrator", "runner"] = ""
    seconds: Annotated[int, Field(ge=0, lt=2**32)] = 0


class Whose(BaseModel):
    subject: str = "its holder"


@pages.view("/admin/credentials", Need.IDENTITY)
async def credentials(call: Call, made: pb.MintCredentialResponse | None = None) -> Response:
    minted = await operate(call, "Admin.ListCredentials", subject=EVERYONE)
    manages = call.principal.authority.can_somewhere(MANAGE)
    keys = (await operate(call, "Admin.ListServiceKeys")).keys if manages else []
    is_idle = made and not _has_a_role(call, made.credential.subject)
    shown = {"minted": minted, "service_keys": keys, "made": made, "is_idle": is_idle}
    return admin_page(call, "credentials", **shown)


def _has_a_role(call: Call, subject: str) -> bool:
    groups = call.principal.groups if subject == call.principal.identity else ()
    return bool(grants_of(call.services.database.inline, subject, groups))


@pages.form("/admin/credentials", Need.IDENTITY, Minting, on=credentials)
async def mint(call: Call) -> Response:
    form: Minting = call.input
    subject, operations = form.subject.strip(), sorted(ROLES.get(form.like, ()))
    made = await operate(
        call,
        "Admin.MintCredential",
        subject=subject and identity_of(subject),
        description=form.description,
        scope={"repos": form.repos, "streams": form.streams, "operations": operations},
        ttl_secs=form.seconds,
    )
    return await credentials(call, made)


def _before_revoking(call: Call) -> Question:
    consequence = f"It stops working for {call.input.subject}, as does every token made from it."
    return Question("Revoke this credential?", consequence, "Revoke credential")


@pages.form(
    "/admin/credentials/<id>/revoke", Need.IDENTITY, Whose, on=credentials, asks=_before_revoking
)
async def revoke_credential(call: Call) -> str:
    await operate(call, "Admin.RevokeCredential", credential_id=call.path_values["id"])
    return "The credential is revoked."


@pages.form(
    "/admin/service-keys/<id>/revoke", Need.IDENTITY, Whose, on=credentials, asks=_before_revoking
)
async def revoke_service_key(call: Call) -> str:
    await operate(call, "Admin.RevokeServiceKey", key_id=call.path_values["id"])
    return "The key is revoked."
