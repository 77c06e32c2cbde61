import json
import logging
import os
import re

import pytest
import trio

from edge.core.origin import ORIGIN
from edge.core.supervision import supervise
from edge.server.log import formatter_for, goes_to_journal
from storage.health import HealthProbe
from tests.support.time import eventually

TRACE = "4bf92f3577b34da6a3ce929d0e0e4736"
TIME = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z"


@pytest.fixture
def fail(api, caplog, monkeypatch):
    """Makes a request fail on a thread. Gives its id and its log, in the form that was asked."""

    def with_a_secret(secret="Bearer mash_" + "secret"):
        try:
            raise ValueError(secret)
        except ValueError as error:
            logging.getLogger("signalbox.test").warning("on a thread")
            raise ExceptionGroup("both", [error, OSError("disk trouble")]) from None

    async def fail(form, to_journal):
        caplog.set_level(logging.INFO, "signalbox")
        monkeypatch.setattr(caplog.handler, "formatter", formatter_for(form, to_journal=to_journal))
        monkeypatch.setattr(HealthProbe, "verify", lambda _: trio.to_thread.run_sync(with_a_secret))
        sent = {"traceparent": f"00-{TRACE}-00f067aa0ba902b7-00"}
        request_id = (await api.http.get("/healthz", headers=sent)).headers["x-request-id"]
        await eventually(lambda: len(caplog.records) == 3)
        assert "mash_secret" not in caplog.text
        return request_id, caplog.text.splitlines()

    return fail


@pytest.mark.logs_errors
async def test_every_line_of_a_request_names_it_and_a_traceback_quotes_none_of_it(fail):
    request_id, (warning, error, *traceback, answered) = await fail("text", to_journal=False)
    origin = f"id={request_id} remote=127.0.0.1 trace_id={TRACE}"
    assert re.fullmatch(f"{TIME} WARNING on a thread {origin}", warning)
    assert re.fullmatch(f"{TIME} ERROR request {request_id} failed {origin}", error)
    for expected in ("in with_a_secret", "ValueError", "OSError: disk trouble"):
        assert expected in "".join(traceback)
    assert re.fullmatch(
        rf'{TIME} INFO id={request_id} route="GET /healthz" status=500 code=internal ms=\d+\.\d '
        rf"remote=127.0.0.1 trace_id={TRACE}",
        answered,
    )


@pytest.mark.logs_errors
async def test_the_journal_gets_a_priority_on_every_line_and_no_second_time(fail):
    request_id, (warning, *error, answered) = await fail("text", to_journal=True)
    assert warning.startswith("<4>on a thread id=")
    assert {line[:3] for line in error} == {"<3>"}
    assert answered.startswith(f"<6>id={request_id} ")


@pytest.mark.logs_errors
@pytest.mark.parametrize("priorities", [("", "", ""), ("<4>", "<3>", "<6>")])
async def test_json_is_one_object_a_record(fail, priorities):
    request_id, lines = await fail("json", to_journal=any(priorities))
    assert tuple(line.partition("{")[0] for line in lines) == priorities
    warning, error, answered = (json.loads(line[line.index("{") :]) for line in lines)
    origin = {"id": request_id, "remote": "127.0.0.1", "trace_id": TRACE}
    assert re.fullmatch(TIME, warning.pop("time"))
    assert warning == {"level": "warning", "message": "on a thread", **origin}
    assert "OSError: disk trouble" in error["error"]
    assert answered.pop("ms") > 0
    assert answered == {
        "time": answered["time"],
        "level": "info",
        "message": "request",
        **origin,
        "method": "GET",
        "route": "/healthz",
        "status": 500,
        "code": "internal",
    }


def test_json_takes_a_name_that_is_not_utf_8():
    name = os.fsdecode(b"\xff.py")
    record = logging.makeLogRecord(
        {"msg": name, "levelname": "ERROR", "exc_info": (OSError, OSError(name), None)}
    )
    logged = json.loads(formatter_for("json", to_journal=False).format(record))
    assert (logged["message"], logged["error"]) == ("\\udcff.py", "builtins.OSError: \\udcff.py\n")


def test_only_the_stream_that_systemd_named_is_the_journal(tmp_path):
    with (tmp_path / "log").open("w") as stream:
        status = os.fstat(stream.fileno())
        assert goes_to_journal(stream, {"JOURNAL_STREAM": f"{status.st_dev}:{status.st_ino}"})
        assert not goes_to_journal(stream, {"JOURNAL_STREAM": f"{status.st_dev}:0"})
        assert not goes_to_journal(stream, {})


async def test_a_task_that_a_request_started_does_not_log_as_that_request():
    seen = []

    async def task():
        seen.append(ORIGIN.get())

    ORIGIN.set(("an id", "127.0.0.1", TRACE))
    await supervise("a room's task", task)
    assert seen == [None]
