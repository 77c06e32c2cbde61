"""Accounts: local ones that an admin adds, and those that a provider vouches for."""

import re
from itertools import count

from typing_extensions import TypedDict

from edge.access.acts import Act
from edge.access.names import LOGIN_CHARACTERS, LONGEST_LOGIN
from edge.access.principal import BOOTSTRAP_ADMIN
from edge.access.providers.base import Profile
from edge.common.identities import USER
from edge.common.times import iso, iso_or_null
from edge.core.errors import Code, Refusal
from storage import accounts, aliases, credentials, roles
from storage.accounts import Account
from storage.credentials import Kind
from storage.database import Db

LOCAL = "local"
_SIGN_INS: tuple[Kind, ...] = ("machine", "browser", "developer")
_NOT_IN_A_LOGIN = re.compile(rf"[^{LOGIN_CHARACTERS}]+")


class User(TypedDict):
    login: str
    provider: str
    disabled: bool
    created_at: str
    signed_in_at: str | None


def describe(account: Account) -> User:
    return {
        "login": account.login,
        "provider": account.provider,
        "disabled": bool(account.disabled),
        "created_at": iso(account.created_ts),
        "signed_in_at": iso_or_null(account.signed_in_ts),
    }


def add_local(act: Act, login: str, password_hash: str) -> Account:
    if _is_taken(act.db, login):
        raise Refusal(Code.already_exists, f"There is already an account named {login}.")
    return _add(act, Account(login, LOCAL, login, act.now, password_hash))


def account_for(act: Act, profile: Profile) -> Account:
    """Found by the provider's id. A new account whose name is taken gets another."""
    if account := accounts.by_subject(act.db, profile.provider, profile.subject):
        return account
    name = _NOT_IN_A_LOGIN.sub("-", profile.name.lower()).strip("._@+-")[: LONGEST_LOGIN - 16]
    login = name or profile.provider
    suffixes = (f"+{profile.provider}{n if n > 1 else ''}" for n in count(1))
    # A role that waits for "zed" is not for "!Zed", whose name only became that here.
    while _is_taken(act.db, login) or (login != profile.name.lower() and _has_roles(act.db, login)):
        login = (name or profile.provider) + next(suffixes)
    return _add(act, Account(login, profile.provider, profile.subject, act.now))


def set_password(act: Act, login: str, password_hash: str) -> Account:
    """Signs the person out everywhere but where this was asked from."""
    account = _existing(act.db, login)
    if account.provider != LOCAL:
        message = f"{login} signs in through {account.provider}, and has no password here."
        raise Refusal(Code.invalid_request, message)
    accounts.set_password(act.db, login, password_hash)
    signed_out = sign_out_everywhere(
        act, login, but=act.by.credential if act.by.login == login else ""
    )
    act.record("user.password", login=login, signed_out=signed_out)
    return account


def set_disabled(act: Act, login: str, disabled: bool) -> Account:
    account = _existing(act.db, login)
    if bool(account.disabled) != disabled:
        accounts.set_disabled(act.db, login, disabled)
        act.record("user.disable" if disabled else "user.enable", login=login)
    return account._replace(disabled=disabled)


def sign_out_everywhere(act: Act, login: str, but: str = "") -> int:
    """Returns how many machines that signed out."""
    ending = [
        credential
        for kind in _SIGN_INS
        for credential in credentials.live(act.db, USER + login, kind, act.now)
        if credential.id != but
    ]
    # Also what was minted by a sign-in that has since been replaced.
    minted = [] if but else credentials.sponsored_by(act.db, login)
    credentials.revoke(act.db, [*minted, *(credential.id for credential in ending)], act.now)
    return sum(credential.kind == "machine" for credential in ending)


def _add(act: Act, account: Account) -> Account:
    accounts.add(act.db, account)
    aliases.forget_name(act.db, account.login)  # the name is this person's now
    act.note("user.add", login=account.login, provider=account.provider)
    return account


def _is_taken(db: Db, login: str) -> bool:
    return login == BOOTSTRAP_ADMIN.login or accounts.by_login(db, login) is not None


def _has_roles(db: Db, login: str) -> bool:
    return bool(roles.of_subjects(db, [USER + login]))


def _existing(db: Db, login: str) -> Account:
    if account := accounts.by_login(db, login):
        return account
    raise Refusal(Code.not_found, "There is no account with that name.")
