"""Field types for the names of people, repositories and tokens."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field, GetPydanticSchema
from pydantic_core.core_schema import custom_error_schema

from edge.common.cleaning import clean_line

LOGIN_CHARACTERS = "a-z0-9._@+-"
LONGEST_LOGIN = 64
REPO_NAME = "[A-Za-z0-9._~-]+(/[A-Za-z0-9._~-]+)+"


def _line_of_text(text: str) -> str:
    if line := clean_line(text):
        return line
    raise ValueError("must not be empty")


def expected(what: str) -> GetPydanticSchema:
    """Words the refusal of what comes before it, which would otherwise quote a regex."""
    return GetPydanticSchema(
        lambda kind, schema_of: custom_error_schema(
            schema_of(kind), "unexpected", custom_error_message=f"expected {what}"
        )
    )


line_of_text = AfterValidator(_line_of_text)

Name = Annotated[str, Field(min_length=1, max_length=200), line_of_text]
Login = Annotated[
    str,
    Field(max_length=LONGEST_LOGIN, pattern=rf"^[A-Za-z0-9][A-Z{LOGIN_CHARACTERS}]*$"),
    expected(f"a letter or digit, then up to {LONGEST_LOGIN - 1} of those or of . _ @ + and -"),
    AfterValidator(str.lower),
]
RepoName = Annotated[
    str,
    Field(max_length=200, pattern=f"^{REPO_NAME}$"),
    expected("owner/name, such as acme/shop, in at most 200 characters"),
    AfterValidator(lambda name: re.sub(r"(?<=[^/])\.git\Z", "", name.lower())),
]
