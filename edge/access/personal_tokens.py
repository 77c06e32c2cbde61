"""A person's `amp_` tokens, for their own tools."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field
from typing_extensions import TypedDict

from edge.access.acts import Act
from edge.access.names import RepoName, line_of_text
from edge.access.permissions import Scope
from edge.access.principal import Principal
from edge.common import tokens
from edge.common.times import DAY, HOUR, SECOND, iso, iso_or_null
from edge.core.errors import Code, Refusal
from storage import credentials
from storage.credentials import Credential
from storage.database import Db

MOST_LIVE = 25
MOST_AN_HOUR = 10


class NewToken(BaseModel):
    name: Annotated[str, Field(min_length=1, max_length=60), line_of_text]
    scopes: Annotated[list[Literal["read", "write"]], Field(min_length=1, max_length=2)] = [
        "read",
        "write",
    ]
    repos: Annotated[list[RepoName], Field(min_length=1, max_length=50)] | None = Field(
        None, description="Null is every repository that the person can push to."
    )
    expires_in_days: Annotated[int, Field(ge=1, le=365)] | None = Field(
        90, description="Null is never."
    )


class Token(TypedDict):
    id: str
    name: str
    scopes: list[str]
    repos: list[str] | None
    created_at: str
    last_used: str | None
    expires_at: str | None


class TokenMade(Token):
    token: str


def create(act: Act, sent: NewToken) -> TokenMade:
    person = act.by.identity
    if len(credentials.live(act.db, person, "personal", act.now)) >= MOST_LIVE:
        raise Refusal(Code.token_limit, f"You have {MOST_LIVE} live tokens. Revoke one first.")
    recent = credentials.made_since(act.db, person, "personal", act.now - HOUR)
    if len(recent) >= MOST_AN_HOUR:
        wait = (recent[-1].created_ts + HOUR - act.now) / SECOND
        message = f"You have made {MOST_AN_HOUR} tokens in the last hour."
        raise Refusal(Code.rate_limited, message, retry_after=wait)
    scope = Scope(tuple(dict.fromkeys(sent.repos or ())), (), tuple(sorted(set(sent.scopes))))
    credential = Credential(
        id=tokens.new_id("tok_"),
        kind="personal",
        subject=person,
        name=sent.name,
        created_by=person,
        created_ts=act.now,
        expires_ts=act.now + sent.expires_in_days * DAY if sent.expires_in_days else None,
        scope=scope.to_json(),
    )
    shown = _shown(credential)
    act.note("token.create", id=credential.id, scopes=shown["scopes"], repos=shown["repos"])
    return {**shown, "token": act.issue(credential)}


def listed(db: Db, person: Principal, now: int) -> list[Token]:
    return list(map(_shown, credentials.live(db, person.identity, "personal", now)))


def revoke(act: Act, token_id: str) -> None:
    own = credentials.live(act.db, act.by.identity, "personal", act.now)
    if not credentials.revoke(act.db, [token.id for token in own if token.id == token_id], act.now):
        raise Refusal(Code.not_found, "You have no live token with that id.")
    act.record("token.revoke", id=token_id)


def _shown(credential: Credential) -> Token:
    scope = Scope.from_json(credential.scope)
    return {
        "id": credential.id,
        "name": credential.name,
        "scopes": list(scope.operations),
        "repos": list(scope.repos) or None,
        "created_at": iso(credential.created_ts),
        "last_used": iso_or_null(credential.last_used_ts),
        "expires_at": iso_or_null(credential.expires_ts),
    }
