"""Quotes text that an agent must read exactly, such as a task or a test's output."""

import json
import re

from edge.common.cleaning import clean
from edge.common.masking import mask_secrets

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_UNUSUAL = re.compile(r"[^\t\n -~]")
_MARKUP = re.compile(r"[<>]|\[(?=(?:\s|\\t)*agentmash)", re.IGNORECASE)


def exact_block(heading: str, text: str, limit: int, *, keep_end: bool = False) -> str:
    """Each line is a JSON string, so that code keeps its signs and none can pass for our own.

    Hidden characters are dropped and secrets masked. Nothing if no text is left.
    """
    text = _UNUSUAL.sub(_if_seen, mask_secrets(_COLOUR.sub("", text).replace("\r\n", "\n")))
    # Masked again since cleaning can make a secret whole, and before a cut can halve one.
    text = mask_secrets(text).rstrip()
    if len(text) > limit:
        heading += f", of which only the {'end' if keep_end else 'start'} is shown"
        text = text[-limit:] if keep_end else text[:limit]
    lines = [_literal(line) for line in text.split("\n") if line.strip()]
    return "\n".join([f"{heading}:", *lines]) if lines else ""


def _if_seen(found: re.Match[str]) -> str:
    return " " if found[0].isspace() else clean(found[0])


def _literal(line: str) -> str:
    written = json.dumps(line.rstrip(), ensure_ascii=False)
    return _MARKUP.sub(lambda found: f"\\u{ord(found[0]):04x}", written)
