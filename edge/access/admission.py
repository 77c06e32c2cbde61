"""What a route asks of its caller, what a request offers, and what it is let in as."""

from enum import Enum
from typing import Literal, NamedTuple

from edge.access.principal import ANONYMOUS, Principal
from edge.access.providers.base import Profile
from edge.core.clock import NEVER
from storage.rooms import Room


class Need(Enum):
    """Every route declares one. On a page, a signed-in browser stands for the token."""

    NOTHING = "anyone"
    ROOM = "a credential that opens the room"
    ROOM_SUMMARY = "the room's key even where it needs a sign-in too, or what opens the room"
    ROOM_ADMIN = "an admin of the room"
    ROOM_RECORDS = "an admin of the room, even once it is deleted"
    ROOM_CREATOR = "an identity, or anyone if creation is open"
    ROOM_CREDENTIAL = "any credential that could open a room"
    PERSON = "a signed-in machine or a personal token"
    MACHINE = "a signed-in machine"
    QUIET_MACHINE = "a signed-in machine, even one that must sign in again"
    BROWSER = "a signed-in browser"
    IDENTITY = "a sign-in, or a scoped, OIDC or bootstrap token; roles decide the rest"
    SERVER_ADMIN = "an admin of every repository, and not by a minted credential"
    BACKUP = "the backup token in the data folder, or an admin of every repository"
    METRICS = "the metrics token, or an admin of every repository"


class Presented(NamedTuple):
    """The credentials that a request carries, '' where it has none, and what it asks to do."""

    bearer: str = ""
    room: str = ""  # a key or a ref
    user: str = ""
    developer_token: str = ""
    cookie: str | None = None  # a page's request has this, and no other credential
    name_is_chosen: bool = False  # the developer's name was set by hand, in the environment
    writing: bool = False
    under_v1: bool = False
    vouched: Profile | None = None  # what an OIDC bearer token was verified to say


class Naming(NamedTuple):
    """How the caller's stored `developer` follows from the one that they send."""

    name: str | None = None  # the credential's own; without one, the sent name stands
    sent_name: Literal["ignored", "alias", "chosen"] = "ignored"


class Admission(NamedTuple):
    principal: Principal = ANONYMOUS
    room: Room | None = None
    naming: Naming = Naming()
    valid_until: int = NEVER
    by_old_key: bool = False  # the room was named by a key in its grace period
