"""Replaces secrets in text with `[hidden]`."""

import re

HIDDEN = "[hidden]"

# Each kind of token by its prefix, with the shortest tail that marks a real one.
_TOKEN_TAILS = {
    "[sr]k_live_": 16,
    "gh[pousr]_": 16,
    "github_pat_": 16,
    "AKIA": 16,
    "AIza": 30,
    "xox[abpr]-": 10,
    "glpat-": 20,
    "npm_": 36,
}
# These prefixes also end ordinary words (task-, timestamp_), so they count only at a word's start.
_OURS = "(?:am[upt]|agt|mash|sbx(?:_web|_poll)?)_"
_WORD_START_TAILS = {"[spr]k-": 16, _OURS: 12}
_WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-Fa-f]{2}))"
_SECRET_NAME = (
    r"(?i:passw(?:or)?d|(?:api|access|private|secret)[_-]?key|[_?&-](?:secret|token))"
    r"|SECRET|TOKEN|_PASS|_PWD"
)


def _any_token(tails: dict[str, int]) -> str:
    return "|".join(f"{prefix}[A-Za-z0-9_-]{{{tail},}}" for prefix, tail in tails.items())


# Each pattern's first group is the label to keep; the rest of the match is the secret.
_PATTERNS = [
    re.compile(pattern)
    for pattern in (
        r"(?s)()-----BEGIN [A-Z0-9 ]{1,40}-----.*?(?:-----END [A-Z0-9 ]{1,40}-----|\Z)",
        r"(?i)(bearer\s+|authorization:\s*+(?:basic|token)\s+)[A-Za-z0-9._~+/=-]{16,}",
        rf"()(?:{_any_token(_TOKEN_TAILS)}|{_OURS}[0-9a-f]{{40}}"
        rf"|{_WORD_START}(?:{_any_token(_WORD_START_TAILS)}))",
        rf"(){_WORD_START}eyJ[\w-]{{4,}}+\.[\w-]{{4,}}+\.[\w-]*",
        rf"""((?:{_SECRET_NAME})["']?\s*+[=:]++>?\s*+)(?:\[hidden\]|"[^"\n]*"|'[^'\n]*'|\S+)""",
        r"(://[^\s/:@]*+:)[^\s/]+(?=@)",
    )
]
# Most text holds none of these, and then one search stands in for all the patterns.
_MAY_HOLD_SECRET = re.compile(r"[-_=:]|AKIA|AIza|eyJ|(?i:bearer)")


def mask_secrets(text: str) -> str:
    if _MAY_HOLD_SECRET.search(text):
        for pattern in _PATTERNS:
            text = pattern.sub(_hide, text)
    return text


def _hide(match: re.Match[str]) -> str:
    return match[1] + HIDDEN
