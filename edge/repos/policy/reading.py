"""Turns the text of a policy into a `Policy`, or says what is wrong with it; and back."""

import json
import re
from typing import Any

import orjson
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from edge.common.quoting import quoted, word
from edge.repos.limits import bounded_text, invalid
from edge.repos.policy.document import AS_TYPED, Policy, repeated

MAX_DOCUMENT_BYTES = 256 * 1024
_PROBLEMS_NAMED = 5

_EXPECTED = {
    "missing": "required",
    "string_too_short": "must not be empty",
    "tuple_type": "expected a list in [ ]",
    "dict_type": "expected an object in { }",
    "int_type": "expected a whole number such as 2, not text or a fraction",
    "bool_type": "expected true or false, without quotes",
    "string_type": "expected text in double quotes",
    "string_pattern_mismatch": "holds a NUL, or is a variable's name that is empty or holds `=`",
}
# By what stands where the JSON stops making sense.
_HINTS = {
    ("//", "/*", "#"): "JSON has no comments",
    ("'", "\u2018", "\u2019", "\u201c", "\u201d"): "JSON takes only straight double quotes",
    ("\u00a0", "\u200b", "\u202f", "\ufeff"): "that is a no-break or invisible space",
    ("```",): "remove the Markdown fence",
    ("True", "False", "None"): "write true, false or null",
    ("\\",): "separate directories with /, and write a backslash as \\\\",
}


def parse(document: str) -> Policy:
    bounded_text(document, "document", MAX_DOCUMENT_BYTES, required=True)
    try:
        fields = json.loads(
            document.removeprefix("\ufeff"), object_pairs_hook=_without_repeats, parse_float=_number
        )
        orjson.dumps(fields)  # refuses half a surrogate pair, a huge number and deep nesting
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise invalid(f"document: not JSON at {where}: {_cause(error)}.") from None
    except (RecursionError, ValueError, orjson.JSONEncodeError):
        message = "document: is nested too deeply, or holds a huge number or a broken \\u escape."
        raise invalid(message) from None
    try:
        return Policy.model_validate(fields, context=AS_TYPED)
    except ValidationError as error:
        problems = error.errors(include_url=False, include_input=False)[:_PROBLEMS_NAMED]
        raise invalid(f"document: {'; '.join(map(_describe, problems))}.") from None


def canonical(policy: Policy) -> str:
    """Every field, in one order and spelling, so that equal policies have equal text."""
    return orjson.dumps(policy.model_dump(), option=orjson.OPT_SORT_KEYS).decode()


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON parsers keep the last of two values, which would silently drop a rule."""
    if twice := repeated(name for name, _ in pairs):
        raise invalid(f"document: the field {quoted(twice[:80], 80)} is given twice.")
    return dict(pairs)


def _number(text: str) -> int | float:
    """JSON has one kind of number, and some writers spell 2 as 2.0."""
    number = float(text)
    return int(number) if number.is_integer() else number


def _cause(error: json.JSONDecodeError) -> str:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if before.endswith(",") and rest.startswith(("}", "]")):
        return "remove the trailing comma before it"
    if not before and re.match(r"---|\w+ *[:=]", rest):
        return "a policy is written in JSON, not YAML or TOML"
    hints = (hint for starts, hint in _HINTS.items() if rest.startswith(starts))
    return next(hints, error.msg.lower().removesuffix(" at").removesuffix(" starting"))


def _describe(problem: ErrorDetails) -> str:
    reason = _EXPECTED.get(problem["type"]) or problem["msg"].removeprefix("Value error, ")
    reason = reason.replace("Input should", "should").replace("Tuple should", "should")
    steps = (
        f"[{step}]" if isinstance(step, int) else f".{word(step[:80], 80)}"
        for step in problem["loc"]
    )
    field = "".join(steps).removeprefix(".")
    return f"{field}: {reason}" if field else reason
