import subprocess
import sys
import threading

import pytest

from edge.client import threads


def in_a_new_python(code):
    return subprocess.check_output([sys.executable, "-I", "-c", code], text=True, timeout=60)


def test_work_never_waits_for_other_work():
    together = threading.Barrier(30, timeout=20)
    started = [threads.start(together.wait) for _ in range(30)]
    assert sorted(one.result() for one in started) == list(range(30))


def test_threads_are_used_again():
    used = {threads.start(threading.current_thread).result() for _ in range(200)}
    assert len(used) < 20


def test_an_exit_reaches_the_caller():
    with pytest.raises(SystemExit):
        threads.start(sys.exit).result(20)


def test_work_that_never_ends_does_not_hold_up_the_process():
    code = "from edge.client.threads import *; start(threading.Event().wait); print(1)"
    assert in_a_new_python(code) == "1\n"
