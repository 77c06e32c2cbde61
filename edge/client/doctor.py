"""Tries each link from an agent to the server. It leaves nothing in the room."""

import shutil
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from edge.client import git_hook
from edge.client.checkout import Checkout, find_checkout
from edge.client.desk import ours
from edge.client.doctor_agents import examine_agents
from edge.client.doctor_findings import Finding, recent_failures
from edge.client.home import Home
from edge.client.http import CallFailed
from edge.client.room_link import NoRoom, RoomLink, Unreachable, find_room
from edge.common.times import SECOND
from edge.common.tokens import new_id

_PATIENCE_SECONDS = 5
_LOGIN = "Run `signalbox login --server {url}`."
_NEW_KEY = "Get the current key from the room's admin, and run `signalbox join KEY --server {url}`."
_PUSHER = (
    "Run `signalbox login --server {url}` as someone who can push to the repository. "
    "An admin allows that with `signalbox role grant`."
)
_DEVELOPER_TOKEN = "Run `signalbox login --server {url} --room KEY`, or renew AGENTMASH_TOKEN."
_AFRESH = "Run `signalbox uninstall --here`, then `signalbox init`."
_MENDS = {
    "room_unauthorized": _NEW_KEY,
    "reauth": _LOGIN,
    "signed_out": _LOGIN,
    "invalid_token": _LOGIN,
    "sign_in_required": _PUSHER,
    "room_key_public": _PUSHER,
    "forbidden": _PUSHER,
    "token_required": _DEVELOPER_TOKEN,
    "token_unverified": _DEVELOPER_TOKEN,
    "room_deleted": _AFRESH,
    "not_found": _AFRESH,
}
_TELL_OPERATOR = "Tell whoever runs the server. Its log has the cause."


def examine(cwd: Path, environ: Mapping[str, str]) -> Iterator[Finding]:
    """A link that lies behind a broken one is not tried."""
    if not shutil.which("git", path=environ.get("PATH")):
        yield Finding("git", "broken", "`git` is not on PATH.", "Install Git.")
        return
    yield from examine_agents(environ)
    if checkout := find_checkout(cwd, environ):
        yield from _from_checkout(checkout, environ)
    else:
        mend = "Run `signalbox doctor` in the repository where your agent works."
        yield Finding("checkout", "broken", f"{cwd} is not in a Git checkout.", mend)
    for failure in recent_failures(environ):
        yield Finding("past failure", "note", failure.in_words())


def _mend_for(error: CallFailed, url: str) -> str:
    if error.code:
        return _MENDS.get(error.code, _TELL_OPERATOR).format(url=url)
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return "Add the server's CA to this machine's store, or name its file in SSL_CERT_FILE."
    if isinstance(error, Unreachable):
        return "Check that the server is running, and your VPN, HTTPS_PROXY and NO_PROXY."
    return "Check the address, and any proxy in front of it. `signalbox join` sets another."


def _from_checkout(checkout: Checkout, environ: Mapping[str, str]) -> Iterator[Finding]:
    if not checkout.git("rev-parse", "--git-dir"):
        detail = f"Git cannot read {checkout.root}, so no file of it is reported."
        yield Finding("checkout", "broken", detail, "Run `git status` there, and do as it says.")
        return
    yield Finding("checkout", "ok", f"{checkout.root}, on {checkout.branch() or 'no branch'}")
    if git_hook.is_installed(checkout):
        yield Finding("git hook", "ok", "Each commit is reported at once.")
    else:
        mend = "To report each at once, run `signalbox git-hook install`."
        yield Finding("git hook", "note", "Commits are reported only while an agent runs.", mend)
    try:
        link = find_room(checkout, environ, use_global=True, fresh=True)
    except NoRoom as error:
        cause, sign_in = error.__cause__, Home(environ).sign_in()
        mend = _mend_for(cause, sign_in.url) if isinstance(cause, CallFailed) and sign_in else ""
        yield Finding("room", "broken", f"{error}.", mend)
        return
    yield Finding("room", "ok", f"{link.label or link.room_ref or 'A key'}, from {link.source}")
    for name, trial in (("server", _reach), ("credential", _open), ("reporting", _write)):
        try:
            finding = trial(link)
        except CallFailed as error:
            finding = Finding(name, "broken", f"{error}.", _mend_for(error, link.url))
        yield finding
        if finding.state == "broken":
            return


def _reach(link: RoomLink) -> Finding:
    for _ in range(2):  # hooks keep their connection open, so the second call is like theirs
        started = time.monotonic()
        health = link.call("GET", "/healthz", timeout=_PATIENCE_SECONDS, ignore_backoff=True)
    took = round((time.monotonic() - started) * SECOND)
    ours(health, "ok", link.url)
    detail = f"{link.url} answered in {took} ms"
    if took <= link.options.timeout_ms:
        return Finding("server", "ok", detail)
    detail += f", and hooks wait only {link.options.timeout_ms} ms."
    return Finding("server", "broken", detail, "Raise AGENTMASH_TIMEOUT_MS, up to 4000.")


def _open(link: RoomLink) -> Finding:
    room = link.call("GET", "/room", timeout=_PATIENCE_SECONDS, ignore_backoff=True)
    ours(room, "room_ref", link.url)
    if "x-agentmash-user" in link.headers:
        try:
            sign_in = {"x-agentmash-user": link.headers["x-agentmash-user"]}
            link.line.call("GET", "/api/v1/me", sign_in, {}, _PATIENCE_SECONDS, True)
        except CallFailed as error:
            detail = f"The key opens the room, but your sign-in does not count: {error}."
            return Finding("credential", "note", detail, _mend_for(error, link.url))
    return Finding("credential", "ok", f"It opens {room['label']} ({room['room_ref']}).")


def _write(link: RoomLink) -> Finding:
    """A release for a session that holds nothing is a write that changes nothing."""
    link.call(
        "POST",
        "/claims/release",
        timeout=_PATIENCE_SECONDS,
        ignore_backoff=True,
        developer=link.developer,
        session_id=new_id("doctor-"),
    )
    return Finding("reporting", "ok", f"The room takes writes from {link.developer}.")
