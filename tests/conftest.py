import gc
import logging
import signal

import hypothesis
import pytest

from tests.support.server import serving
from tests.support.time import VirtualTime

pytest_plugins = ["tests.support.operation_coverage"]

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


def pytest_configure(config):
    # A shell's background job ignores SIGINT, and so would the commands that tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    config.addinivalue_line("markers", "settings(**sections): settings for the `api` fixture")
    config.addinivalue_line("markers", "logs_errors: the test makes the server log an error")


def pytest_collection_finish():
    gc.freeze()  # or each full collection would walk every module and test


@pytest.fixture
def clock():
    """pytest-trio runs a test on this clock if the test itself asks for it."""
    return VirtualTime()


@pytest.fixture
def settings(request):
    marker = request.node.get_closest_marker("settings")
    return marker.kwargs if marker else {}


@pytest.fixture
async def api(tmp_path, clock, settings):
    async with serving(tmp_path / "data", clock, **settings) as api:
        yield api


@pytest.fixture
async def room(api):
    return await api.create_room()


@pytest.fixture(autouse=True)
def no_errors_logged(request, caplog):
    """Supervision contains failures, so without this a test could pass over one."""
    yield
    if not request.node.get_closest_marker("logs_errors"):
        errors = [
            record for record in caplog.get_records("call") if record.levelno >= logging.ERROR
        ]
        assert not errors
