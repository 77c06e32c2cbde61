"""A policy's fields, their defaults, and the rules that a policy must keep."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo, model_validator
from rapidfuzz import fuzz, process

from edge.access import patterns
from edge.common.identities import principal_of
from edge.common.quoting import quoted
from edge.common.signing import problem_with_key
from edge.core.errors import Refusal
from edge.repos.policy import globs
from edge.repos.policy.identities import is_among

T = TypeVar("T")

AS_TYPED = "as typed"  # the context for what is refused in a new policy, but not in a stored one
_KINDS = ("user:", "agent:", "service:", "system:")
_IDENTITY_CHARACTERS = re.compile(r"[A-Za-z0-9._@#+:*?\[\]!{},-]+")
_COMMAND_LINE = re.compile(r"[^/\s]*\s.*", re.DOTALL)  # only a path may hold a space
_MOST_ENTRIES = 256
_SHOWN = 120


def _identity(pattern: str) -> str:
    shown = quoted(pattern[:_SHOWN], _SHOWN)
    if pattern.startswith("group:"):
        raise ValueError(f"{shown}: a policy names identities, not groups")
    if not _IDENTITY_CHARACTERS.fullmatch(pattern):
        raise ValueError(f"{shown} is empty, or has a space or a character that no identity has")
    if pattern in _KINDS or not pattern.startswith((*_KINDS, "*", "{")):
        raise ValueError(f"{shown} should be user:NAME, agent:NAME or service:NAME; * is any name")
    if "," in pattern and "{" not in pattern:
        raise ValueError(f"{shown} looks like a list; give each identity separately")
    if not patterns.is_literal(pattern):
        try:
            patterns.checked(pattern, shown)
        except Refusal as refusal:
            raise ValueError(refusal.message.removesuffix(".")) from None
    return pattern.lower() if pattern.startswith("user:") else pattern  # as logins are folded


def _glob(glob: str) -> str:
    if problem := globs.problem_with(glob):
        raise ValueError(f"the glob {quoted(glob[:_SHOWN], _SHOWN)} {problem}")
    return glob


def _public_key(key: str) -> str:
    if problem := problem_with_key(key):
        raise ValueError(problem)
    return key.lower()


def checked_label(label: str) -> str:
    """A check's name, an attestation's id or a digest. These are compared exactly."""
    if len(label) > 256 or not label.isprintable() or label != label.strip():
        raise ValueError("expected at most 256 printable characters, with no space at either end")
    return label


Many = Annotated[tuple[T, ...], Field(max_length=_MOST_ENTRIES)]
Count = Annotated[int, Field(strict=True, ge=0, lt=2**32)]
Flag = Annotated[bool, Field(strict=True)]
Identity = Annotated[str, Field(max_length=256), AfterValidator(_identity)]
Glob = Annotated[str, AfterValidator(_glob)]
Label = Annotated[str, AfterValidator(checked_label)]
Argument = Annotated[str, Field(pattern=r"^[^\x00]*$")]
VariableName = Annotated[str, Field(pattern=r"^[^=\x00]+$")]


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _known_fields(cls, sent: Any) -> Any:
        """A null is the same as no value."""
        if not isinstance(sent, dict):
            raise ValueError("expected an object in { }")
        known = list(cls.model_fields)
        for name in sent:
            if name not in known:
                near = process.extractOne(name[:80].lower(), known, scorer=fuzz.ratio)
                hint = f"did you mean {near[0]}? " if near and near[1] >= 70 else ""
                raise ValueError(
                    f"unknown field {quoted(name[:80], 80)} ({hint}known: {', '.join(known)})"
                )
        return {name: value for name, value in sent.items() if value is not None}


class TrustedIssuer(_Section):
    identity: Identity
    public_key: Annotated[str, AfterValidator(_public_key)]


class RunSpec(_Section):
    argv: Many[Argument]
    timeout_secs: Annotated[int, Field(strict=True, ge=1, le=86_400)] = 600
    memory_mb: Count = 0
    cpu_secs: Count = 0
    max_pids: Count = 0
    network: Flag = False
    image: Label = ""
    env: dict[VariableName, Argument] = {}

    @model_validator(mode="after")
    def _names_a_program(self, info: ValidationInfo) -> Self:
        if not (self.argv and self.argv[0]):
            raise ValueError("argv must start with the program to run")
        # `npm ci && npm test` would pass without a test having run.
        is_for_a_shell = _COMMAND_LINE.fullmatch(self.argv[0]) or {"&&", "||", "|"} & set(self.argv)
        if is_for_a_shell and info.context == AS_TYPED:
            raise ValueError(
                'argv gets no shell: give each word apart, or write ["sh", "-c", "COMMAND LINE"]'
            )
        return self


class RequiredValidation(_Section):
    check: Annotated[str, Field(min_length=1), AfterValidator(checked_label)]
    issuers: Many[Identity] = ()
    environment_digest: Label = ""
    max_age_secs: Count = 0
    run: RunSpec | None = None


class Approvals(_Section):
    min: Count = 0
    min_for_agents: Count = 1
    approvers: Many[Identity] = ()
    forbid_self_approval: Flag = True


class ProtectedPath(_Section):
    glob: Glob
    min_approvals: Annotated[int, Field(strict=True, ge=1, lt=2**32)] = 1
    approvers: Many[Identity] = ()


class Autonomy(_Section):
    auto_integrate: Flag = False
    allowed_paths: Many[Glob] = ()
    max_files: Count = 0

    @model_validator(mode="after")
    def _has_bounds(self) -> Self:
        if self.auto_integrate and not self.allowed_paths:
            raise ValueError("auto_integrate needs allowed_paths")
        return self


class Policy(_Section):
    """An empty list of identities stands for that field's default."""

    integrators: Many[Identity] = ()
    admins: Many[Identity] = ()
    allowed_authors: Many[Identity] = ()
    trusted_issuers: Many[TrustedIssuer] = ()
    required_validations: Many[RequiredValidation] = ()
    approvals: Approvals = Approvals()
    protected_paths: Many[ProtectedPath] = ()
    agent_autonomy: Autonomy = Autonomy()
    require_provenance_for_agents: Flag = False
    max_changed_files: Count = 0

    @model_validator(mode="after")
    def _checks_can_pass(self) -> Self:
        trusted = [issuer.identity for issuer in self.trusted_issuers]
        if self.required_validations and not trusted:
            raise ValueError("required_validations needs trusted_issuers")
        if twice := repeated(required.check for required in self.required_validations):
            raise ValueError(f"required_validations names the check {quoted(twice, _SHOWN)} twice")
        for issuer in {name for required in self.required_validations for name in required.issuers}:
            if not any(_overlap(issuer, identity) for identity in trusted):
                raise ValueError(f"required_validations: {issuer} is not in trusted_issuers")
        return self

    @model_validator(mode="after")
    def _approvals_can_be_had(self) -> Self:
        general = self.approvals.approvers
        needs = [("approvals.min", self.approvals.min, general)] + [
            (f"protected_paths[{at}].min_approvals", rule.min_approvals, rule.approvers or general)
            for at, rule in enumerate(self.protected_paths)
        ]
        for field, required, approvers in needs:
            people = len(set(map(principal_of, approvers)))
            if 0 < people < required and all(map(patterns.is_literal, approvers)):
                raise ValueError(f"{field} is {required}, but its approvers are only {people}")
        return self

    @model_validator(mode="after")
    def _can_be_replaced(self) -> Self:
        if self.admins and all(admin.startswith("system:") for admin in self.admins):
            raise ValueError("admins names only system identities, which nobody can act as")
        return self


def repeated(names: Iterable[str]) -> str | None:
    return next((name for name, times in Counter(names).items() if times > 1), None)


def _overlap(one: str, other: str) -> bool:
    return one == other or is_among(one, [other]) or is_among(other, [one])
