"""Decides who a request is from, and whether its route lets them in."""

import hmac
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from edge.access import membership, patterns
from edge.access.admission import Admission, Need, Presented
from edge.access.identify import Identifier
from edge.access.principal import ANONYMOUS, Principal
from edge.access.roles import MANAGE
from edge.access.room_door import RoomDoor, as_key_alone, refuse_if_deleted
from edge.common import tokens
from edge.core.errors import Code, Refusal


class _Offer(NamedTuple):
    """A request's credentials, whichever headers they came in."""

    token: str  # says who the caller is
    room: str  # a key or a ref
    presented: Presented


class Gate:
    def __init__(
        self,
        identifier: Identifier,
        door: RoomDoor,
        open_creation: bool,
        one_route_tokens: Mapping[Need, str],
    ) -> None:
        self._identifier = identifier
        self._door = door
        self._open_creation = open_creation
        self._rules: dict[Need, Callable[[_Offer], Admission]] = {
            Need.ROOM: self._room,
            Need.ROOM_SUMMARY: self._room_summary,
            Need.ROOM_ADMIN: self._room_admin,
            Need.ROOM_RECORDS: self._room_records,
            Need.ROOM_CREATOR: self._room_creator,
            Need.ROOM_CREDENTIAL: self._room_credential,
            Need.PERSON: self._person,
            Need.MACHINE: self._machine,
            Need.QUIET_MACHINE: lambda offer: self._machine(offer, allow_quiet=True),
            Need.BROWSER: self._browser,
            Need.IDENTITY: self._identity,
            Need.SERVER_ADMIN: self._server_admin,
            **{
                need: partial(self._one_route, need, token)
                for need, token in one_route_tokens.items()
            },
        }

    def admit(self, need: Need, presented: Presented) -> Admission:
        if presented.cookie is not None:
            return self._page(need, _Offer(presented.cookie, presented.room, presented))
        if need is Need.NOTHING:
            return Admission()
        return self._rules[need](self._sorted(presented))

    def _page(self, need: Need, offer: _Offer) -> Admission:
        if need is Need.NOTHING:
            with suppress(Refusal):
                return self._browser(offer)
            return Admission()
        if offer.room.startswith(tokens.ROOM_KEY):
            message = "That is the room's key, which is a secret. Its pages are under its ref."
            raise Refusal(Code.key_in_url, message)
        if not offer.token.startswith(tokens.BROWSER):
            raise Refusal(Code.signed_out, "Sign in first.")
        if offer.room and not offer.room.startswith(tokens.ROOM_REF):
            self._browser(offer)
            raise Refusal(Code.not_found, "No room has that ref.")
        return self._rules[need](offer)

    def _sorted(self, presented: Presented) -> _Offer:
        bearer, room, user = presented.bearer, presented.room, presented.user
        if bearer.startswith(tokens.DEVELOPER):
            message = "A developer token goes in `x-agentmash-token`, beside the room key."
            raise Refusal(Code.invalid_credentials, message)
        if not presented.under_v1 and tokens.PERSONAL in (bearer[:4], user[:4]):
            raise Refusal(Code.api_token_v1_only, "A personal token works only under /api/v1.")
        if user and not user.startswith(tokens.MACHINE):
            message = "`x-agentmash-user` takes a machine's sign-in. Send other tokens as a Bearer."
            raise Refusal(Code.invalid_credentials, message)
        if bearer.startswith(tokens.ROOM_KEY):
            if room not in ("", bearer) and room != self._door.live_key(bearer).room.ref:
                message = "The Bearer key and the room that the request names do not agree."
                raise Refusal(Code.ambiguous_credentials, message)
            return _Offer(user, bearer, presented)
        if bearer and user and bearer != user:
            message = "The Bearer token and `x-agentmash-user` do not agree."
            raise Refusal(Code.ambiguous_credentials, message)
        return _Offer(bearer or user, room, presented)

    def _room(self, offer: _Offer) -> Admission:
        token, room, presented = offer
        if not token or (token.startswith(tokens.MACHINE) and room.startswith(tokens.ROOM_KEY)):
            return self._door.admit_key(self._door.live_key(room), token, presented)
        return self._door.admit_person(self._rooms_caller(offer), room)

    def _room_summary(self, offer: _Offer) -> Admission:
        if offer.token and offer.room.startswith(tokens.ROOM_REF):
            return self._room(offer)
        key = self._door.live_key(offer.room)
        refuse_if_deleted(key.room)
        return as_key_alone(key)

    def _room_admin(self, offer: _Offer) -> Admission:
        admission = self._room_records(offer)
        assert admission.room
        refuse_if_deleted(admission.room)
        return admission

    def _room_records(self, offer: _Offer) -> Admission:
        admission = self._identity(offer)
        key = self._door.named_room(offer.room)
        if not membership.administers(admission.principal, key.room):
            who = f"an admin of {key.room.repo}" if key.room.repo else "whoever created it"
            raise Refusal(Code.forbidden, f"Only the room's admin, {who}, may do this.")
        return admission._replace(room=key.room, by_old_key=key.expires_ts is not None)

    def _room_creator(self, offer: _Offer) -> Admission:
        return Admission() if self._open_creation and not offer.token else self._identity(offer)

    def _room_credential(self, offer: _Offer) -> Admission:
        return _admitted(self._rooms_caller(offer)) if offer.token else self._room(offer)

    def _person(self, offer: _Offer) -> Admission:
        refusal = Refusal(Code.person_required, "This needs a sign-in or a personal token.")
        self._require_token(offer, refusal)
        person = self._rooms_caller(offer)
        if person.kind == "bootstrap":
            raise refusal
        return _admitted(person)

    def _machine(self, offer: _Offer, *, allow_quiet: bool = False) -> Admission:
        refusal = Refusal(Code.machine_token_required, "This needs a signed-in machine's token.")
        self._require_token(offer, refusal)
        person = self._identifier.identify(offer.token, allow_quiet=allow_quiet)
        if person.kind not in _kinds_taken(offer, "machine"):
            raise refusal
        return _admitted(person)

    def _identity(self, offer: _Offer) -> Admission:
        if vouched := offer.presented.vouched:
            return _admitted(self._identifier.identify_vouched(vouched))
        self._require_token(offer, Refusal(Code.forbidden, "A room key alone cannot do this."))
        return _admitted(self._of_kind(offer, "machine", "scoped", "bootstrap"))

    def _server_admin(self, offer: _Offer) -> Admission:
        admission = self._identity(offer)
        admission.principal.require(MANAGE, patterns.EVERYTHING)
        # Setting a password or taking the bootstrap token would let it outgrow its scope and life.
        if admission.principal.kind == "scoped":
            message = "A minted credential cannot do this. Sign in, or use the bootstrap token."
            raise Refusal(Code.forbidden, message)
        return admission

    def _one_route(self, need: Need, token: str, offer: _Offer) -> Admission:
        # The token is stored nowhere, so every other route takes it for an unknown one.
        if token and hmac.compare_digest(tokens.digest(offer.token), tokens.digest(token)):
            return Admission(ANONYMOUS._replace(identity=f"system:{need.name.lower()}"))
        return self._server_admin(offer)

    def _browser(self, offer: _Offer) -> Admission:
        return _admitted(self._of_kind(offer))

    def _rooms_caller(self, offer: _Offer) -> Principal:
        person = self._of_kind(offer, "machine", "personal", "bootstrap")
        wanted = "write" if offer.presented.writing else "read"
        if not person.authority.scope.allows(wanted):
            raise Refusal(Code.insufficient_scope, f"This token does not have the {wanted} scope.")
        return person

    def _of_kind(self, offer: _Offer, *kinds: str) -> Principal:
        principal = self._identifier.identify(offer.token)
        if principal.kind not in _kinds_taken(offer, *kinds):
            raise Refusal(Code.invalid_token, "This route does not take that kind of token.")
        return principal

    def _require_token(self, offer: _Offer, for_a_room_key: Refusal) -> None:
        if offer.token:
            return
        if not offer.room.startswith(tokens.ROOM_KEY):
            raise Refusal(Code.unauthorized, "Send a token as `Authorization: Bearer`.")
        self._door.live_key(offer.room)
        raise for_a_room_key


def _kinds_taken(offer: _Offer, *in_a_header: str) -> tuple[str, ...]:
    """A browser's sign-in is good only as a cookie, and nothing else is good as one."""
    return in_a_header if offer.presented.cookie is None else ("browser",)


def _admitted(principal: Principal) -> Admission:
    return Admission(principal, valid_until=principal.valid_until)
