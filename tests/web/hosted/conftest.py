import pytest

from tests.support.people import add_person
from tests.web.hosted.shop import Shop


@pytest.fixture
def settings(settings):
    return {"limits": {"requests_per_second": 10**6, "burst": 10**6}, **settings}


@pytest.fixture
async def empty_shop(api):
    shop = Shop(api)
    await shop.create()
    return shop


@pytest.fixture
async def shop(empty_shop):
    await empty_shop.fill()
    return empty_shop


@pytest.fixture
async def alice(api, window):
    """An admin's window."""
    await add_person(api, "alice", "admin")
    await window.sign_in(api, "alice")
    return window
