"""Signing in and out: what is stored once a password or a provider has vouched for someone."""

from typing import Literal, NamedTuple

from edge.access import people
from edge.access.acts import Act
from edge.access.identify import MACHINE_IDLE_MS
from edge.access.principal import ANONYMOUS
from edge.access.providers.base import Profile
from edge.common import tokens
from edge.common.identities import USER
from edge.common.times import HOUR
from edge.core.errors import Code, Refusal
from storage import accounts, credentials
from storage.accounts import Account
from storage.credentials import Credential

BROWSER_SESSION_MS = 12 * HOUR

SessionKind = Literal["browser", "machine"]


class Origin(NamedTuple):
    """Where a sign-in comes from."""

    kind: SessionKind
    address: str
    name: str = ""  # what the machine calls its user


class SignedIn(NamedTuple):
    account: Account
    token: str


def wrong_password() -> Refusal:
    return Refusal(Code.sign_in_failed, "The name or the password is wrong.")


def with_password(act: Act, verified: Account, rehashed: str | None, origin: Origin) -> SignedIn:
    account = accounts.by_login(act.db, verified.login)
    if not account or account.password_hash != verified.password_hash:
        raise wrong_password()  # it was changed while this one was being checked
    if rehashed:
        accounts.set_password(act.db, account.login, rehashed)
    return _sign_in(act, account, (), origin)


def with_profile(act: Act, profile: Profile, origin: Origin) -> SignedIn:
    account = people.account_for(act, profile)
    opens_room = {
        repo.name: repo.name.partition("/")[0] in profile.trusted_owners
        for repo in profile.pushes_to
    }
    accounts.replace_push_access(act.db, account.login, opens_room)
    accounts.note_repos(act.db, profile.pushes_to)
    return _sign_in(act, account, profile.groups, origin)


def turn_away(act: Act, provider: str, subject: str) -> None:
    """Quiets every credential of someone whom their provider no longer admits."""
    account = accounts.by_subject(act.db, provider, subject)
    if account and account.signed_in_ts:
        accounts.withdraw_sign_in(act.db, account.login)
        act.record("user.turned_away", login=account.login, provider=provider)


def start(act: Act, account: Account, origin: Origin) -> SignedIn:
    """Gives a browser or a machine its own token. It does not renew the person's sign-in."""
    act = acting_as(act, account)
    lifetime = BROWSER_SESSION_MS if origin.kind == "browser" else MACHINE_IDLE_MS
    credential = Credential(
        id=tokens.new_id("ses_"),
        kind=origin.kind,
        subject=act.by.identity,
        name=origin.name,
        created_by=act.by.identity,
        created_ts=act.now,
        expires_ts=act.now + lifetime,
        sponsor=account.login,
    )
    act.record(
        "sign_in", id=credential.id, kind=origin.kind, by=account.provider, address=origin.address
    )
    return SignedIn(account, act.issue(credential))


def acting_as(act: Act, account: Account) -> Act:
    if account.disabled:
        raise Refusal(Code.forbidden, "This account is disabled. An admin can enable it.")
    return act._replace(by=ANONYMOUS._replace(identity=USER + account.login))


def sign_out(act: Act, *, everywhere: bool = False, keep_minted: bool = False) -> int:
    """`keep_minted` is for a machine that has just signed in again, and drops its old token."""
    count = 1
    if everywhere:
        count = people.sign_out_everywhere(act, act.by.login)
    elif keep_minted:
        credentials.revoke_alone(act.db, act.by.credential, act.now)
    else:
        credentials.revoke(act.db, [act.by.credential], act.now)
    act.record("sign_out", id=act.by.credential, everywhere=everywhere)
    return count


def _sign_in(act: Act, account: Account, groups: tuple[str, ...], origin: Origin) -> SignedIn:
    accounts.note_sign_in(act.db, account.login, groups, origin.address, act.now)
    return start(act, account, origin)
