"""A run of the whole suite ends with one more test: each operation was called, and answered, in
a behaviour test over each transport."""

import pytest

from edge.common.agwp.methods import METHODS
from tests.support.agwp import ANSWERED, TRANSPORTS

# These sweep over every operation, and so would show nothing of any one.
SWEEPS = ("tests/repos/test_conventions", "tests/access/test_who_gets_in")
NAME = "test_every_operation_has_a_behaviour_test_over_each_transport"
FILE = "tests/support/operation_coverage.py"
seen = set()


@pytest.fixture(autouse=True)
def note_answered_operations(request):
    ANSWERED.clear()
    yield
    if not request.node.nodeid.startswith(SWEEPS):
        request.node.user_properties.append(("answered", sorted(ANSWERED)))


def pytest_runtest_logreport(report):
    seen.update(dict(report.user_properties).get("answered", ()))


@pytest.hookimpl(wrapper=True)
def pytest_runtestloop(session):
    result = yield
    config, option = session.config, session.config.option
    is_part = option.file_or_dir or option.keyword or option.markexpr or option.collectonly
    if not (is_part or option.lf or session.testsfailed or hasattr(config, "workerinput")):
        wanted = {f"{name} over {transport}" for name in METHODS for transport in TRANSPORTS}
        missing = "\n".join(f"No test calls {call}." for call in sorted(wanted - seen))
        outcome, place = "failed" if missing else "passed", (FILE, 0, NAME)
        report = pytest.TestReport(f"{FILE}::{NAME}", place, {}, outcome, missing or None, "call")
        config.hook.pytest_runtest_logreport(report=report)
    return result
