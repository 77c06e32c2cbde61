import pytest

from tests.support.browser import window_on


@pytest.fixture
async def window(api):
    async with window_on(api.url) as window:
        yield window
