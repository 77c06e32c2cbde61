import pytest

from tests.support.browser import window_on
from tests.support.people import add_person


@pytest.fixture
async def window(api):
    async with window_on(api.url) as window:
        yield window


@pytest.fixture
async def shop(api):
    return await api.create_room("Shop", repo="acme/shop")


@pytest.fixture
async def as_alice(api, window):
    """A window in which the server's admin is signed in."""
    await add_person(api, "alice", "admin")
    await window.sign_in(api, "alice")
    return window
