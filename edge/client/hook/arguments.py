"""The hook's command line. It is read by hand, since a parser's exit 2 would deny the edit."""

from collections.abc import Sequence
from typing import NamedTuple, get_args

from edge.client.hook.contract import Event
from edge.client.spellings import CLIENT_NAME

EVENTS: tuple[Event, ...] = get_args(Event)
INPUT_FORMATS = ("auto", "native", "normalized")

_VALUED_FLAGS = {
    "--client": "client",
    "--dialect": "dialect",
    "--input": "input_format",
    "--event": "event",
}


class Arguments(NamedTuple):
    """As they were typed, so that even a bad line is answered in its dialect."""

    event: str = ""
    client: str = ""
    dialect: str = ""
    input_format: str = ""
    use_global: bool = False
    unknown: tuple[str, ...] = ()

    def checked_event(self) -> Event:
        """Raises ValueError, naming the first thing that is wrong with the line."""
        if self.unknown:
            raise ValueError(f"{self.unknown[0]} is not an argument of the hook")
        if self.event not in EVENTS:
            raise ValueError(f"the event must be one of {', '.join(EVENTS)}")
        if not CLIENT_NAME.fullmatch(self.client):
            raise ValueError("--client needs a short lowercase name, such as mytool")
        if self.input_format not in ("", *INPUT_FORMATS):
            raise ValueError(f"--input must be one of {', '.join(INPUT_FORMATS)}")
        return self.event


def parse_arguments(words: Sequence[str]) -> Arguments:
    values: dict[str, str] = {}
    unknown = []
    remaining = (word for word in words if word != "--global")
    for word in remaining:
        flag, equals, value = word.partition("=")
        if flag in _VALUED_FLAGS:
            values[_VALUED_FLAGS[flag]] = value if equals else next(remaining, "")
        elif word.startswith("-") or "event" in values:
            unknown.append(word)
        else:
            values["event"] = word
    return Arguments(**values, use_global="--global" in words, unknown=tuple(unknown))
