"""Field types for room requests. Each checks a value, and gives the form that is stored."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import AfterValidator, Field, PlainValidator
from pydantic_core import PydanticCustomError

from edge.access.names import expected
from edge.common.cleaning import branch_name, scrub
from edge.common.masking import mask_secrets
from edge.common.paths import PathNotRelative, directory_of, match_key, normalise_path
from edge.core.errors import Code

MAX_PATH = 1024
MAX_PATH_DEPTH = 64
MAX_SYMBOLS = 500
LARGEST_COUNT = 2**31 - 1

# In milliseconds this is 1973, and in seconds it is the year 5138.
_LARGEST_EPOCH_SECONDS = 10**11
_SYMBOL = re.compile(r"[\w$#@~][\w$.:#@~!?-]{0,119}")
# Real folders are named `[slug]` and `{{name}}`, so brackets and braces with no comma are plain.
_WILDCARD = re.compile(r"[*?]|\{[^{},]*,")
_NUMBER = re.compile(r"\d{1,18}(\.\d+)?")


def _not_too_deep(path: str) -> str:
    if path.count("/") >= MAX_PATH_DEPTH:
        raise ValueError(f"a path may have at most {MAX_PATH_DEPTH} segments")
    return path


def _relative_path(text: str) -> str:
    try:
        return _not_too_deep(normalise_path(text))
    except PathNotRelative as error:
        raise PydanticCustomError(
            Code.file_path_not_relative.name, "{reason}", {"reason": str(error)}
        ) from None


def _file_path(text: str) -> str:
    if path := _relative_path(text):
        return path
    raise ValueError("must name a file")


def _above_wildcards(path: str) -> str:
    wildcard = _WILDCARD.search(path)
    return directory_of(path[: wildcard.start()]) if wildcard else path


def relative_paths(texts: Iterable[str]) -> list[str]:
    """Those that lie outside the repository are left out."""
    paths = []
    for text in texts:
        with suppress(PathNotRelative):
            paths.append(normalise_path(text))
    return paths


def claimable_paths(texts: Iterable[str]) -> list[str]:
    """The relative ones, each once. A glob, such as `src/*.py`, claims the directory above it."""
    paths: dict[str, str] = {}
    for path in filter(None, map(_above_wildcards, relative_paths(map(str.strip, texts)))):
        paths.setdefault(match_key(_not_too_deep(path)), path)
    return list(paths.values())


def _symbols(items: Iterable[object]) -> list[str]:
    names = (unicodedata.normalize("NFC", item.strip()) for item in items if isinstance(item, str))
    return list(dict.fromkeys(filter(_SYMBOL.fullmatch, names)))[:MAX_SYMBOLS]


def _timestamp(sent: object) -> int | None:
    """Epoch milliseconds, or None to use the time of arrival."""
    if isinstance(sent, str) and _NUMBER.fullmatch(sent):
        sent = float(sent)
    if isinstance(sent, str):
        try:
            moment = datetime.fromisoformat(sent.strip())
        except ValueError:
            return None
        ts = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000
    elif isinstance(sent, bool) or not isinstance(sent, int | float):
        raise ValueError("must be an ISO 8601 string, or a number of milliseconds or seconds")
    elif abs(sent) >= 2**63:
        raise ValueError("the number is too large")
    else:
        ts = sent * 1000 if sent < _LARGEST_EPOCH_SECONDS else sent
    return round(ts) if ts > 0 else None


def _or_null(pattern: str) -> PlainValidator:
    """For fields where a bad value is dropped, so that it cannot cost the whole event."""
    matches = re.compile(pattern).fullmatch
    return PlainValidator(
        lambda sent: sent if isinstance(sent, str) and matches(sent) else None,
        json_schema_input_type=str | None,
    )


def _comma_list(parse: Callable[[list[str]], list[str]]) -> PlainValidator:
    return PlainValidator(lambda text: parse(text.split(",")), json_schema_input_type=str)


def scrubbed(limit: int, how: Callable[[str, int], str] = scrub) -> AfterValidator:
    """Cleans and masks a teammate's words. Nothing left is null."""
    return AfterValidator(lambda text: how(text, limit) or None)


SessionId = Annotated[str, Field(min_length=1, max_length=200)]
FilePath = Annotated[str, Field(min_length=1, max_length=MAX_PATH), AfterValidator(_file_path)]
PathOrNothing = Annotated[str, Field(max_length=MAX_PATH), AfterValidator(_relative_path)]
PathOrGlob = Annotated[PathOrNothing, AfterValidator(lambda path: _above_wildcards(path) or path)]
AnyPath = Annotated[str, Field(max_length=MAX_PATH)]
Branch = Annotated[str, Field(max_length=200), AfterValidator(branch_name)]
Sha = Annotated[
    str,
    Field(pattern=r"^[0-9a-fA-F]{7,40}$"),
    expected("7 to 40 hex digits"),
    AfterValidator(str.lower),
]
Cursor = Annotated[
    str, Field(pattern=r"^[0-9]{1,16}\.[0-9]{1,16}$"), expected("the `next_cursor` of a page")
]
WebAddress = Annotated[
    str,
    Field(max_length=1000, pattern=r"^(https?://[!#-;=?-~]+)?$"),
    expected("a percent-encoded http or https address of at most 1000 characters"),
    AfterValidator(mask_secrets),
]
Symbols = Annotated[list[Any], AfterValidator(_symbols)]
SymbolList = Annotated[list[str], _comma_list(_symbols)]
PathList = Annotated[list[str], _comma_list(claimable_paths)]
Count = Annotated[int, Field(ge=1, le=LARGEST_COUNT)]
Timestamp = Annotated[int | None, PlainValidator(_timestamp, json_schema_input_type=str | float)]
OpaqueId = Annotated[str | None, _or_null(r"[A-Za-z0-9_-]{1,64}")]
AgentType = Annotated[str | None, _or_null(r"[a-z][a-z0-9-]{0,63}")]
