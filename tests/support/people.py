"""People on a test server: their accounts, machines and browsers."""

import re

import httpx

from tests.support.server import ADMIN, RoomClient, answer_of, bearer

PASSWORD = "correct horse battery"


class Machine:
    """A signed-in machine."""

    def __init__(self, api, ready):
        self.api, self.token, self.login = api, ready["token"], ready["developer"]
        self.headers = bearer(self.token)

    def by_ref(self, room, token=None):
        headers = {**bearer(token or self.token), "x-agentmash-room": room.ref}
        return RoomClient(self.api, None, room.ref, headers=headers)

    def beside_key(self, room, **more):
        headers = {"x-agentmash-room": room.key, "x-agentmash-user": self.token, **more}
        return RoomClient(self.api, room.key, room.ref, headers=headers)

    async def call(self, method, path, /, **body):
        return await call_as(self.api, self.token, method, path, **body)

    async def personal_token(self, **fields):
        made = await self.call("POST", "/api/v1/tokens", **{"name": "tool", **fields})
        return answer_of(made, 201)


async def call_as(api, token, method, path, /, headers=None, **fields):
    """`fields` go in the body of a POST, and otherwise in the query."""
    place = {"json": fields} if method == "POST" else {"params": fields}
    return await api.http.request(method, path, headers=bearer(token) | (headers or {}), **place)


async def as_admin(api, method, path, /, room=None, **fields):
    token = ADMIN["Authorization"].removeprefix("Bearer ")
    headers = {"x-agentmash-room": room.ref} if room else None
    return answer_of(await call_as(api, token, method, path, headers=headers, **fields))


async def grant(api, subject, role, repo="*"):
    return await as_admin(api, "POST", "/v1/roles", subject=subject, role=role, repo=repo)


async def try_password(api, login, password=PASSWORD, address=None):
    headers = {"X-Forwarded-For": address} if address else {}
    body = {"login": login, "password": password}
    return await api.http.post("/auth/password", json=body, headers=headers)


async def sign_in(api, login):
    return Machine(api, answer_of(await try_password(api, login)))


async def add_person(api, login, role=None, repo="*"):
    """A local account, signed in on one machine."""
    await as_admin(api, "POST", "/users", login=login, password=PASSWORD)
    if role:
        await grant(api, f"user:{login}", role, repo)
    return await sign_in(api, login)


class Browser:
    """Keeps the server's cookies. It follows no redirect unless asked to."""

    def __init__(self, api):
        self.api, self.cookies = api, httpx.Cookies()

    async def request(self, method, url, /, headers=None, **form):
        request = self.api.http.build_request(method, url, data=form or None, headers=headers)
        self.cookies.set_cookie_header(request)
        response = await self.api.http.send(request)
        self.cookies.extract_cookies(response)
        self.api.http.cookies.clear()
        return response

    async def sign_in(self, login, password=PASSWORD):
        return await self.request("POST", "/login", login=login, password=password)

    async def approve_machine(self):
        """Runs the code flow for a new machine, as whoever this browser is signed in as."""
        started = answer_of(await self.api.http.post("/auth/cli/start", json={"global": True}), 201)
        decided = await self.request("POST", "/auth/cli", code=started["code"])
        assert decided.status_code == 200, decided.text
        return Machine(self.api, answer_of(await poll(self.api, started), 200))


async def poll(api, started):
    return await api.http.post(
        "/auth/cli/token", headers={"x-agentmash-poll": started["poll_token"]}
    )


def alert_in(response):
    return re.sub(r"<.*?>", "", re.search(r'role="alert">(.*?)</p>', response.text)[1])
