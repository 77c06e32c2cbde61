"""Reads what a runner stored for a job, which may be any JSON."""

import re
from typing import NamedTuple

import orjson

from edge.common.agwp import agwp_pb2 as pb

_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_STATES = {"queued": "waiting for a runner", "claimed": "running", "failed": "could not run"}
_VERDICTS = {"pass": "passed", "fail": "failed"}


class Report(NamedTuple):
    status: str
    facts: list[str]
    output: str
    is_cut: bool


def report_of(job: pb.Job, most_shown: int = 200_000) -> Report:
    """`most_shown` counts characters from the output's end."""
    stored = orjson.loads(job.result_json or "null")
    fields = stored if isinstance(stored, dict) else {}
    status = _STATES.get(job.state) or _VERDICTS.get(str(fields.get("verdict")))
    if fields.get("stale") is True:
        status = "outdated"
    facts = [job.error, fields.get("reason")]
    if type(code := fields.get("exit_code")) is int and f"exited with {code}" not in str(facts):
        facts.append(f"exit code {code}")
    if isinstance(took := fields.get("duration_ms"), int | float):
        facts.append(_duration(took / 1000))
    if job.attempts > 1:
        facts.append(f"attempt {job.attempts}")

    if not isinstance(output := fields.get("output"), str):
        is_foreign = stored not in (None, {"stale": True})
        output = _as_text(stored, job.result_json) if is_foreign else ""
    return Report(
        status or ("finished" if job.state == "succeeded" else job.state),
        [fact for fact in facts if fact and isinstance(fact, str)],
        _COLOUR.sub("", output[-most_shown:]),
        fields.get("truncated") is True or len(output) > most_shown,
    )


def _as_text(stored: object, text: str) -> str:
    try:
        return orjson.dumps(stored, option=orjson.OPT_INDENT_2).decode()
    except orjson.JSONEncodeError:  # it reads deeper nesting than it writes
        return text


def _duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 60 else f"{seconds // 60:.0f} min {seconds % 60:.0f} s"
