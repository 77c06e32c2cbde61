"""A provider that is down, hung, untrusted or talking nonsense."""

import socket

import pytest
import trio

from tests.support.oidc.client import FLOW, client_of, refused, sign_in
from tests.support.oidc.idp import DISCOVERY, key_for
from tests.support.time import eventually

pytest_plugins = ["tests.support.oidc.fixtures"]

JUNK = [
    "drop",
    {"status": 500},
    {"status": 429},
    {"status": 302, "headers": {"location": "/elsewhere"}},
    {"body": "<html>Sign in to the proxy</html>"},
    {"body": "[]"},
    {"body": '{"keys": 1, "id_token": 1, "sub": 1, "issuer": 1}'},
    {"body": "[", "times": 100_000},
    {"body": " ", "times": 2**21},
    {"body": "not gzip", "headers": {"content-encoding": "gzip"}},
]


@pytest.mark.parametrize("path", [DISCOVERY, "/jwks", "/token", "/me"])
async def test_junk_is_unavailable_and_passes(idp, oidc, clock, path):
    token = idp.token(clock, nonce=FLOW.nonce, groups=None)
    grant = {} if path == "/token" else {"/token": {"id_token": token, "access_token": "a"}}
    for fault in JUNK:
        idp.answer_each(grant, faults={path: fault})
        refusal = await refused(oidc.complete(FLOW, "code"), "unavailable")
        assert refusal.retry_after == 10
        clock.advance(seconds=10)
    assert (idp.count(path), idp.count("/elsewhere")) == (len(JUNK), 0)
    idp.recover()
    assert (await sign_in(idp, oidc)).name == "alice"


@pytest.mark.parametrize("path", [DISCOVERY, "/jwks", "/token", "/me"])
async def test_a_hung_provider_is_given_ten_seconds(idp, oidc, clock, path):
    token = idp.token(clock, nonce=FLOW.nonce, groups=None)
    idp.answer_each({"/token": {"id_token": token, "access_token": "a"}}, faults={path: "hang"})
    clock.slow_down()
    with trio.fail_after(11):
        async with trio.open_nursery() as nursery:
            nursery.start_soon(refused, oidc.complete(FLOW, "code"), "unavailable", "10 seconds")
            await eventually(lambda: idp.count(path))
            clock.advance(seconds=10)


async def test_nothing_listening_is_unavailable(idp, clock):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        oidc = client_of(idp, clock, issuer=f"https://127.0.0.1:{unused.getsockname()[1]}")
        await refused(oidc.authorization_url(FLOW), "unavailable", "no connection")


async def test_a_private_ca_must_be_named(idp, clock):
    oidc = client_of(idp, clock, ca_file="")
    await refused(oidc.authorization_url(FLOW), "unavailable", "oidc.ca_file")
    assert idp.count(DISCOVERY) == 0


async def test_an_issuer_with_a_stray_slash_is_told_the_right_one(idp, clock):
    oidc = client_of(idp, clock, issuer=f"{idp.issuer}/")
    await refused(oidc.authorization_url(FLOW), "unavailable", f"calls itself '{idp.issuer}'")


@pytest.mark.parametrize("url", ["http://idp.test/auth", "javascript:alert(1)", "", "{}/a\r\nb: c"])
async def test_an_endpoint_must_be_an_https_address(idp, oidc, clock, url):
    discovery = idp.http.get(DISCOVERY).json()
    idp.answer(DISCOVERY, {**discovery, "authorization_endpoint": url.format(idp.issuer)})
    await refused(oidc.authorization_url(FLOW), "unavailable", "`authorization_endpoint`")


async def test_an_outage_is_asked_about_and_logged_once_in_ten_seconds(idp, oidc, clock, caplog):
    idp.fail({"status": 503})
    for _ in range(20):
        await refused(oidc.authorization_url(FLOW), "unavailable", "status 503")
    assert (idp.count(DISCOVERY), caplog.text.count("status 503")) == (1, 1)


async def test_known_keys_work_for_a_day_of_outage(idp, oidc, clock):
    token = idp.token(clock, exp=clock() // 1000 + 200_000)
    await oidc.verify_bearer(token)
    idp.fail("drop")
    clock.advance(hours=23)
    await oidc.verify_bearer(token)
    unknown = idp.token(clock, key=key_for("ES256", "new"))
    await refused(oidc.verify_bearer(unknown), "unavailable")
    await refused(oidc.authorization_url(FLOW), "unavailable")
    clock.advance(hours=1)
    await refused(oidc.verify_bearer(token), "unavailable")
    idp.recover()
    clock.advance(seconds=10)
    assert (await oidc.verify_bearer(token)).name == "alice"


async def test_known_keys_wait_for_a_hung_provider_only_once(idp, oidc, clock):
    token = idp.token(clock)
    await oidc.verify_bearer(token)
    idp.fail("hang", "/jwks")
    clock.advance(minutes=5)
    clock.slow_down()
    with trio.fail_after(5):
        async with trio.open_nursery() as nursery:
            nursery.start_soon(oidc.verify_bearer, token)
            await eventually(lambda: idp.count("/jwks") == 2)
            clock.advance(seconds=2)
    for fetches in (3, 4):
        clock.advance(seconds=10)
        await trio.testing.wait_all_tasks_blocked()
        with trio.testing.assert_no_checkpoints():
            await oidc.verify_bearer(token)
        await eventually(lambda expected=fetches: idp.count("/jwks") == expected)
