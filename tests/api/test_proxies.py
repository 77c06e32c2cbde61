import pytest

from edge.api.proxies import Proxies
from tests.support.people import Browser, add_person

FORWARDED = {
    "X-Forwarded-For": "192.0.2.7",
    "X-Forwarded-Proto": "https",
    "X-Forwarded-Host": "box.test",
}


@pytest.mark.parametrize(
    ("peer", "forwarded", "client"),
    [
        ("192.0.2.1", ["198.51.100.1"], "192.0.2.1"),
        ("10.0.0.1", [], "10.0.0.1"),
        ("10.0.0.1", ["203.0.113.9, 198.51.100.1, 10.0.0.2"], "198.51.100.1"),
        ("10.0.0.1", ["203.0.113.9", "198.51.100.1"], "198.51.100.1"),
        ("10.0.0.1", ['x" status=200'], "10.0.0.1"),
        ("10.0.0.1", ["fe80::1%any text"], "fe80::1"),
    ],
)
def test_the_client_is_the_last_hop_that_is_not_a_named_proxy(peer, forwarded, client):
    headers = [(b"x-forwarded-for", value.encode()) for value in forwarded]
    scope = {"client": (peer, 1), "scheme": "http", "headers": headers}
    assert Proxies(["10.0.0.0/8"]).client_of(scope).address == client


async def test_forwarded_headers_are_ignored_by_default(api, caplog):
    caplog.set_level("INFO", "signalbox.requests")
    assert (await api.http.get("/api/config", headers=FORWARDED)).json()["server_url"] == api.url
    assert "192.0.2.7" not in caplog.text


@pytest.mark.settings(server={"trusted_proxies": ["127.0.0.0/8"]})
async def test_a_named_proxy_gives_the_address_the_links_and_a_secure_cookie(api, caplog):
    caplog.set_level("INFO", "signalbox.requests")
    await add_person(api, "alice")
    configured = await api.http.get("/api/config", headers=FORWARDED)
    assert configured.json()["server_url"] == "https://box.test"
    form = {"login": "alice", "password": "correct horse battery"}
    assert (
        "Secure"
        in (await Browser(api).request("POST", "/login", FORWARDED, **form)).headers["set-cookie"]
    )
    assert "remote=192.0.2.7" in caplog.text
