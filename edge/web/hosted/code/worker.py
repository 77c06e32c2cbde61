"""The process that highlights: a line of JSON jobs in, a line of their results out."""

import signal
import sys
import time
from contextlib import suppress
from typing import Any

import orjson

from edge.web.hosted.code.jobs import Job
from edge.web.hosted.code.lexing import lexer_for
from edge.web.hosted.code.markup import unlexed

# CPU time for one request. What is left after it is shown without colour.
_SECONDS = 1.0


class _OutOfTime(BaseException):
    """Not an Exception, which a lexer might catch."""


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # it ends when the server closes its input
    signal.signal(signal.SIGPROF, _interrupt)
    for request in sys.stdin.buffer:
        until = time.process_time() + _SECONDS
        results = [_result(Job(*job), until) for job in orjson.loads(request)]
        sys.stdout.buffer.write(orjson.dumps(results, option=orjson.OPT_APPEND_NEWLINE))
        sys.stdout.buffer.flush()


def _result(job: Job, until: float) -> Any:
    if time.process_time() < until:
        with suppress(_OutOfTime, Exception):  # a lexer's fault costs only the colour
            lex = lexer_for(job.path)  # an import, which must not be cut short
            try:
                signal.setitimer(signal.ITIMER_PROF, max(until - time.process_time(), 0.001))
                return job.run(lex)
            finally:
                signal.setitimer(signal.ITIMER_PROF, 0)
    return job.run(unlexed)


def _interrupt(*_: object) -> None:
    raise _OutOfTime


if __name__ == "__main__":
    main()
