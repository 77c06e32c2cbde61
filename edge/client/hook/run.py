"""The hook: one function from arguments, environment and stdin to an answer."""

import json
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import cast

from edge.client import failures, threads
from edge.client.home import Home
from edge.client.hook.arguments import Arguments, parse_arguments
from edge.client.hook.background import Background
from edge.client.hook.command import choose_dialect
from edge.client.hook.contract import Dialect, Event, HookCall, Verdict
from edge.client.hook.events import handle
from edge.client.hook.normalized import parse_normalized
from edge.client.hook.scene import Visit, failing_open
from edge.client.hook.shim import ANSWER_SECONDS, HOOK_SECONDS, MAX_INPUT_BYTES
from edge.common.times import now_ms


def run_hook(
    arguments: Sequence[str],
    environ: Mapping[str, str],
    stdin: bytes,
    *,
    cwd: str = "/",
    seconds: float = HOOK_SECONDS - ANSWER_SECONDS,
    background: Background | None = None,
    now: int | None = None,
) -> str:
    """What to print. If anything fails or time runs out, that is the dialect's neutral answer.

    Without a `background` that outlives the call, reports are sent before it returns.
    """
    deadline = time.monotonic() + seconds
    line, home = parse_arguments(arguments), Home(environ)
    what = f"{line.client} {line.event}".strip() or "hook"
    jobs = background or Background()
    answers = [""]  # the best so far comes last

    def work() -> None:
        with failing_open(home, what):
            answers.append(_neutral_answer(line, home))
            dialect = choose_dialect(line, home)
            verdict = _judge(line, dialect, environ, stdin, cwd, jobs, now)
            answers.append(dialect.answer(verdict))

    try:
        threads.start(work).exception(seconds)
    except TimeoutError:
        failures.record(home, what, "the hook ran out of time")
    else:
        if background is None:
            jobs.wait(deadline - time.monotonic())
    return answers[-1]


def _neutral_answer(line: Arguments, home: Home) -> str:
    """In the client's own dialect if the named one is unknown or broken."""
    for attempt in (line, line._replace(dialect="")):
        with suppress(Exception):
            return choose_dialect(attempt, home).answer(Verdict(cast(Event, line.event)))
    return ""


def _judge(
    line: Arguments,
    dialect: Dialect,
    environ: Mapping[str, str],
    stdin: bytes,
    cwd: str,
    background: Background,
    now: int | None,
) -> Verdict:
    event = line.checked_event()
    if not (parsed := _read_call(event, line.input_format, dialect, environ, stdin)):
        return Verdict(event)
    call = parsed._replace(cwd=str(Path(cwd, parsed.cwd)))
    moment = now_ms() if now is None else now
    visit = Visit(event, call, line, environ, background, moment)
    return handle(visit, notes_before_edit=dialect.NOTES_BEFORE_EDIT)


def _read_call(
    event: Event, input_format: str, dialect: Dialect, environ: Mapping[str, str], stdin: bytes
) -> HookCall | None:
    if len(stdin) > MAX_INPUT_BYTES:
        raise ValueError(f"stdin is over {MAX_INPUT_BYTES >> 20} MiB")
    try:
        payload = json.loads(stdin.decode("utf-8-sig", errors="replace"))
    except ValueError as error:
        raise ValueError(f"stdin is not JSON: {error}") from None
    if not isinstance(payload, dict):
        raise ValueError("stdin is not a JSON object")
    if input_format == "normalized" or (input_format != "native" and payload.get("agentmash") == 1):
        return parse_normalized(payload)
    return dialect.parse(event, payload, environ)
