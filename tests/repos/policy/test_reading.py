import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.core.errors import Code, Refusal
from edge.repos.policy.document import Policy
from edge.repos.policy.reading import canonical, parse
from tests.support.attesting import CI_KEY, TRUSTED_CI

FULL = {
    "integrators": ["user:ann", "service:*"],
    "admins": ["user:ann"],
    "allowed_authors": ["{user,agent}:*"],
    "trusted_issuers": [TRUSTED_CI],
    "required_validations": [
        {
            "check": "tests",
            "issuers": ["service:ci"],
            "environment_digest": "sha256:1",
            "max_age_secs": 60,
            "run": {
                "argv": ["./all tests.sh", "a && b"],
                "timeout_secs": 5,
                "memory_mb": 1,
                "cpu_secs": 2,
                "max_pids": 3,
                "network": True,
                "image": "python:3",
                "env": {"B": "1", "A": "é"},
            },
        }
    ],
    "approvals": {
        "min": 1,
        "min_for_agents": 2,
        "approvers": ["user:*"],
        "forbid_self_approval": False,
    },
    "protected_paths": [{"glob": "db/**", "min_approvals": 1, "approvers": ["user:dba"]}],
    "agent_autonomy": {"auto_integrate": True, "allowed_paths": ["docs/**"], "max_files": 3},
    "require_provenance_for_agents": True,
    "max_changed_files": 9,
}
PRETTY = json.dumps(FULL, indent=2)


def checking(**entry):
    return {"trusted_issuers": [TRUSTED_CI], "required_validations": [{"check": "t", **entry}]}


def test_every_field_is_kept():
    assert json.loads(canonical(parse(PRETTY))) == FULL


@pytest.mark.parametrize(
    "typed",
    [
        "\ufeff" + PRETTY.replace("\n", "\r\n"),
        f"\n\t{json.dumps(FULL, sort_keys=True, ensure_ascii=False)}\n\n",
        PRETTY.replace(": 60", ": 60.0"),
        PRETTY.replace("user:ann", "user:Ann"),
        PRETTY.replace(CI_KEY.public_key, CI_KEY.public_key.upper()),
    ],
)
def test_a_policy_is_the_same_however_it_was_saved(typed):
    assert canonical(parse(typed)) == canonical(parse(PRETTY))


def test_nulls_and_empty_lists_are_the_defaults():
    assert parse('{"admins": [], "approvals": {"min": null}, "agent_autonomy": null}') == Policy()


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (" ", "document: required"),
        ("[]", "expected an object"),
        ('"{}"', "expected an object"),
        ('{\n"admins": [],\n}', "trailing comma"),
        ("{\n  // who\n}", "line 2, column 3: JSON has no comments"),
        ("```json\n{}\n```", "Markdown fence"),
        ("approvals:\n  min: 1", "not YAML"),
        ('{"max_changed_files": 1.5}', "expected a whole number"),
        ('{"max_changed_files": 1e300}', "huge number"),
        ("{'admins': []}", "straight double quotes"),
        ("{“admins”: []}", "straight double quotes"),
        ("{\u00a0}", "no-break"),
        ('{"a": True}', "write true"),
        ('{"a": "src\\pay"}', "separate directories with /"),
        ('{"approvals": {"min": 2}, "approvals": {}}', '"approvals" is given twice'),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
        pytest.param(" " * 300_000 + "{}", "at most 262144 bytes", id="large"),
        ('{"admins": ["\\ud800"]}', "broken \\u escape"),
        ('{"max_changed_files": NaN}', "max_changed_files: expected a whole number"),
        ({"protectedPaths": []}, "did you mean protected_paths?"),
        ({"approvals": {"minimum": 1}}, 'approvals: unknown field "minimum"'),
        ({"approvals": 2}, "approvals: expected an object"),
        ({"approvals": {"min": "2"}}, "approvals.min: expected a whole number"),
        ({"approvals": {"min": True}}, "approvals.min: expected a whole number"),
        ({"approvals": {"min": -1}}, "approvals.min: should be greater than or equal to 0"),
        ({"approvals": {"min": 2, "approvers": ["user:a", "user:A"]}}, "approvers are only 1"),
        ({"require_provenance_for_agents": "false"}, "expected true or false"),
        ({"admins": "user:ann"}, "admins: expected a list"),
        ({"admins": ["ann"]}, 'admins[0]: "ann" should be user:NAME'),
        ({"admins": ["user:"]}, "should be user:NAME"),
        ({"admins": ["user: ann"]}, "has a space"),
        ({"admins": ["user:a,user:b"]}, "looks like a list"),
        ({"admins": ["user:{a,b"]}, "not closed"),
        ({"admins": ["group:ops"]}, "not groups"),
        ({"admins": ["system:gc"]}, "nobody can act as"),
        ({"admins": ["user:a"] * 257}, "at most 256"),
        ({"protected_paths": [{}]}, "protected_paths[0].glob: required"),
        ({"protected_paths": [{"glob": "a/[b"}]}, 'protected_paths[0].glob: the glob "a/[b" has'),
        ({"protected_paths": [{"glob": "a", "min_approvals": 0}]}, "or equal to 1"),
        ({"agent_autonomy": {"auto_integrate": True}}, "auto_integrate needs allowed_paths"),
        ({"agent_autonomy": {"allowed_paths": ["**.md"]}}, "allowed_paths[0]: the glob"),
        ({"trusted_issuers": [{**TRUSTED_CI, "public_key": "ssh-ed25519 AAAA"}]}, "64 hex"),
        ({"required_validations": [{"check": "t"}]}, "needs trusted_issuers"),
        ({**checking(), "required_validations": [{"check": "t"}] * 2}, '"t" twice'),
        (checking(check="t "), "no space at either end"),
        (checking(issuers=["service:cd"]), "service:cd is not in trusted_issuers"),
        (checking(run={"argv": "make test"}), "run.argv: expected a list"),
        (checking(run={"argv": []}), "argv must start with the program"),
        (checking(run={"argv": ["make test"]}), "argv gets no shell"),
        (checking(run={"argv": ["npm", "ci", "&&", "npm", "test"]}), "argv gets no shell"),
        (checking(run={"argv": ["a\0"]}), "holds a NUL"),
        (checking(run={"argv": ["a"], "env": {"A=": ""}}), "holds `=`"),
        (checking(run={"argv": ["a"], "timeout_secs": 86_401}), "or equal to 86400"),
    ],
)
def test_a_bad_policy_is_refused_with_its_cause(document, cause):
    with pytest.raises(Refusal) as refused:
        parse(document if isinstance(document, str) else json.dumps(document))
    assert refused.value.code is Code.invalid_request
    assert cause in refused.value.message


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=3,
)


@given(st.integers(0, len(list(places(FULL))) - 1), anything)
def test_any_value_anywhere_is_refused_or_survives_being_stored(place, value):
    document = json.loads(PRETTY)
    holder, key = list(places(document))[place]
    holder[key] = value
    try:
        policy = parse(json.dumps(document))
    except Refusal:
        return
    assert parse(canonical(policy)) == policy


def test_the_manual_names_every_field_and_its_example_is_a_policy():
    manual = (Path(__file__).parents[3] / "docs/policy.md").read_text()
    schema = Policy.model_json_schema()
    fields = {name for part in (schema, *schema["$defs"].values()) for name in part["properties"]}
    assert fields <= set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", manual))))
    assert parse(manual.split("```json")[1].split("```")[0]).protected_paths


def test_a_stored_policy_loads_though_its_argv_would_be_refused():
    stored = Policy.model_validate_json(json.dumps(checking(run={"argv": ["make test"]})))
    assert stored.required_validations[0].run.argv == ("make test",)
