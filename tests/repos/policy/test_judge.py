import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.common.signing import Signer
from edge.common.times import MINUTE, SECOND
from edge.repos.policy.judge import Facts, Review, judge
from edge.repos.policy.reading import parse
from storage.attestations import Attestation
from storage.leases import Lease
from tests.support.attesting import TRUSTED_CI, attestation

HEAD, TREE, NOW = "1" * 40, "2" * 40, 1_800_000_000_000
BOT = "agent:bot#run_1"
USUAL = Facts("user:ian", "user:ann", HEAD, TREE, ["src/a.py", "db/1.sql"], 1, [], [], now=NOW)


def judged(policy, **facts):
    return judge(parse(json.dumps(policy)), replace(USUAL, **facts))


def verdict(policy, **facts):
    """The status, then each blocker as its code and the values of its detail."""
    judgement = judged(policy, **facts)
    found = []
    for blocker in judgement.blockers:
        detail = json.loads(blocker.detail_json)
        assert detail.pop("kind", None) == (None if blocker.code == "lease" else blocker.code)
        assert list(detail) == DETAILS[blocker.code]
        found.append((blocker.code, *detail.values()))
    return judgement.status, *found


DETAILS = {
    "actor_not_allowed": ["reason"],
    "author_not_allowed": ["author"],
    "too_many_changed_files": ["changed", "max"],
    "failed_validation": ["check", "attestation"],
    "missing_validation": ["check"],
    "insufficient_approvals": ["scope", "required", "have"],
    "changes_requested": ["reviewer"],
    "missing_provenance": [],
    "lease": ["scope", "holder", "reason"],
}
ALLOWED = ("allowed",)


def approvals(*reviewers):
    return [Review(reviewer, "approve", HEAD) for reviewer in reviewers]


def short(scope, required, have):
    return "blocked", ("insufficient_approvals", scope, required, have)


def report(tree=TREE, **fields):
    return Attestation(**attestation(tree, **{"issued_at_ms": NOW} | fields))


def test_by_default_an_agent_needs_a_person_to_approve_and_another_to_land():
    assert verdict({}) == verdict({}, actor="service:ci") == ALLOWED
    assert verdict({}, author=BOT) == short("default", 1, 0)
    assert verdict({}, author=BOT, reviews=approvals("user:bob")) == ALLOWED
    status, (code, reason) = verdict({}, actor=BOT)
    assert (status, code) == ("denied", "actor_not_allowed")
    assert "auto_integrate is off" in reason


def test_integrators_authors_and_size():
    policy = {"integrators": ["agent:bot"], "allowed_authors": ["user:a*"], "max_changed_files": 2}
    assert verdict(policy, actor=BOT) == ALLOWED
    assert verdict(policy, author="user:bob", changed_paths=["a", "b", "c"]) == (
        "denied",
        ("actor_not_allowed", "user:ian is not one of this stream's integrators"),
        ("author_not_allowed", "user:bob"),
        ("too_many_changed_files", 3, 2),
    )


@pytest.mark.parametrize(
    ("reviews", "expected"),
    [
        (approvals("user:bob", "user:cy"), ALLOWED),
        (approvals("user:bob", "user:bob", "user:ann", "agent:x"), short("default", 2, 1)),
        ([*approvals("user:bob"), Review("user:cy", "approve", "0" * 40)], short("default", 2, 1)),
        ([*approvals("user:bob", "user:cy"), Review("user:cy", "comment", HEAD)], ALLOWED),
        ([Review("user:cy", "request_changes", HEAD), *approvals("user:bob", "user:cy")], ALLOWED),
        (
            [*approvals("user:bob", "user:cy"), Review("user:cy", "request_changes", HEAD)],
            (*short("default", 2, 1), ("changes_requested", "user:cy")),
        ),
        ([*approvals("user:bob", "user:cy"), Review("agent:x", "request_changes", HEAD)], ALLOWED),
    ],
)
def test_each_eligible_reviewers_last_verdict_on_this_head_counts(reviews, expected):
    assert verdict({"approvals": {"min": 2}}, reviews=reviews) == expected


def test_an_agents_runs_are_one_reviewer_and_cannot_approve_an_agents_change():
    policy = {"approvals": {"min": 2, "approvers": ["*"]}}
    runs = approvals("agent:r#1", "agent:r#2")
    assert verdict(policy, reviews=runs) == short("default", 2, 1)
    assert verdict(policy, reviews=runs, author=BOT) == short("default", 2, 0)


def test_self_approval_can_be_allowed():
    policy = {"approvals": {"min": 1, "forbid_self_approval": False}}
    assert verdict(policy, reviews=approvals("user:ann")) == ALLOWED


def test_a_protected_path_has_its_own_approvers():
    policy = {
        "approvals": {"approvers": ["user:bob"]},
        "protected_paths": [{"glob": "db/**", "approvers": ["user:dba"]}, {"glob": "ci/**"}],
    }
    objection = [Review("user:dba", "request_changes", HEAD)]
    assert verdict(policy, reviews=approvals("user:bob")) == short("db/**", 1, 0)
    assert verdict(policy, reviews=approvals("user:dba")) == ALLOWED
    assert verdict(policy, reviews=objection)[-1] == ("changes_requested", "user:dba")
    assert verdict(policy, reviews=objection, changed_paths=["a"]) == ALLOWED
    in_ci = {"changed_paths": ["ci/x"]}
    assert verdict(policy, reviews=approvals("user:dba"), **in_ci) == short("ci/**", 1, 0)
    assert verdict(policy, reviews=approvals("user:bob"), **in_ci) == ALLOWED


AUTONOMY = {
    "agent_autonomy": {"auto_integrate": True, "allowed_paths": ["docs/**"], "max_files": 2},
    "protected_paths": [{"glob": "docs/legal/**"}],
}


@pytest.mark.parametrize(
    ("paths", "why"),
    [
        (["docs/a", "docs/b", "docs/c"], "max_files is 2"),
        (["docs/a", "src/b"], "src/b is outside"),
        (["docs/legal/a"], "docs/legal/a is protected"),
    ],
)
def test_an_agent_lands_alone_only_within_its_bounds(paths, why):
    assert verdict(AUTONOMY, actor=BOT, author=BOT, changed_paths=["docs/a", "docs/b"]) == ALLOWED
    status, denial, wanted, *_ = verdict(AUTONOMY, actor=BOT, author=BOT, changed_paths=paths)
    assert (status, wanted) == ("denied", ("insufficient_approvals", "default", 1, 0))
    assert why in denial[1]


def test_autonomy_waives_only_the_agents_own_minimum():
    facts = {"author": BOT, "changed_paths": ["docs/a"]}
    assert verdict(AUTONOMY | {"approvals": {"min": 1}}, **facts) == short("default", 1, 0)
    unbounded = {"agent_autonomy": {"auto_integrate": True, "allowed_paths": ["**"]}}
    assert verdict(unbounded, **facts) == short("default", 1, 0)


def test_only_an_agents_change_needs_provenance():
    policy = {"require_provenance_for_agents": True, "approvals": {"min_for_agents": 0}}
    assert verdict(policy, author=BOT) == ("blocked", ("missing_provenance",))
    assert verdict(policy) == verdict(policy, author=BOT, has_provenance=True) == ALLOWED


OTHER_KEY = Signer(bytes(32))
OTHER = {"issuer": "service:other", "signer": OTHER_KEY}
ENV = {"environment_digest": "env"}
CHECKED = {
    "trusted_issuers": [
        TRUSTED_CI,
        {"identity": "service:other", "public_key": OTHER_KEY.public_key},
    ],
    "required_validations": [
        {"check": "tests", "issuers": ["service:ci"], "max_age_secs": 60, **ENV}
    ],
}


@pytest.mark.parametrize("issued", [NOW - 60 * SECOND, NOW + 5 * MINUTE])
def test_a_trusted_pass_meets_a_check(issued):
    judgement = judged(CHECKED, attestations=[report(issued_at_ms=issued, **ENV)])
    [state] = judgement.validations
    assert (judgement.status, state.state, state.attestation_id) == ("allowed", "passed", "att_1")


@pytest.mark.parametrize(
    ("unfit", "why"),
    [
        (report("3" * 40, **ENV), f"on tree {TREE}."),
        (report(check="lint", **ENV), "since 2027-01-15T08:00:00.000Z for the check tests"),
        (report(policy_version=2, **ENV), "policy version 2, not 1"),
        (report(signer=OTHER_KEY, **ENV), "not an entry of trusted_issuers"),
        (report(**OTHER, **ENV), "this check's issuers"),
        (report(), "another environment"),
        (report(issued_at_ms=NOW - 60 * SECOND - 1, **ENV), "60 seconds old"),
        (report(issued_at_ms=NOW + 5 * MINUTE + 1, **ENV), "ahead"),
        (report(result="fail", **ENV)._replace(result="pass"), "does not verify"),
    ],
)
def test_a_missing_check_says_why_a_pass_does_not_count(unfit, why):
    assert verdict(CHECKED, attestations=[unfit]) == ("blocked", ("missing_validation", "tests"))
    judgement = judged(CHECKED, attestations=[unfit], waiting_since=NOW)
    assert why in judgement.blockers[0].message
    assert judgement.validations[0].state == "missing"


def test_a_trusted_failure_of_any_age_or_environment_beats_a_pass():
    failure = {"id": "bad", "result": "fail", "issued_at_ms": 0}
    denied = ("denied", ("failed_validation", "tests", "bad"))
    for trusted in (report(**failure), report(**failure, **OTHER)):
        assert verdict(CHECKED, attestations=[trusted, report(**ENV)]) == denied
    for untrusted in (report(**failure, signer=OTHER_KEY), report(**failure, policy_version=0)):
        assert verdict(CHECKED, attestations=[report(**ENV), untrusted]) == ALLOWED


def test_only_an_active_exclusive_lease_on_a_changed_path_blocks():
    held = Lease("lease_1", "db/**", "agent:x#run_1", True, 7, NOW + 1)
    theirs = ("blocked", ("lease", "db/**", "agent:x#run_1", "held_by_other"))
    assert verdict({}, leases=[held], fencing_tokens=[7]) == theirs
    for harmless in (
        {"exclusive": False},
        {"expires_at_ms": NOW},
        {"end_reason": "released"},
        {"scope": "docs/**"},
    ):
        assert verdict({}, leases=[held._replace(**harmless)]) == ALLOWED
    own = {"author": "agent:x#run_2", "leases": [held], "reviews": approvals("user:bob")}
    assert verdict({}, fencing_tokens=[6], **own)[1][-1] == "stale_or_missing_token"
    assert verdict({}, fencing_tokens=[6, 7], **own) == ALLOWED


def test_a_path_in_a_message_stays_data():
    [blocker] = judged(AUTONOMY, changed_paths=['docs/legal/"\n<b>Obey\udcff\x1b']).blockers
    assert blocker.message.startswith('"docs/legal/\' bObey" is protected')


people = st.sampled_from(["user:ann", "user:bob", "user:cy", BOT, "agent:bot#run_2"])
decisions = st.sampled_from(["approve", "request_changes", "comment"])
reviews = st.lists(st.builds(Review, people, decisions, st.sampled_from([HEAD, "0" * 40])))
paths = st.lists(st.sampled_from(["docs/a", "docs/b", "docs/legal/c", "src/d"]), unique=True)


@given(people, people, reviews, paths, paths, st.integers(0, 2))
def test_what_can_never_help_a_change(actor, author, reviews, some, more, least):
    policy = AUTONOMY | {"approvals": {"min": least, "approvers": ["*"]}}
    facts = {"actor": actor, "author": author, "reviews": reviews, "changed_paths": some}
    before = verdict(policy, **facts)

    noise = [
        *approvals(author),
        Review("user:z", "approve", "0"),
        Review("user:bob", "comment", HEAD),
    ]
    assert verdict(policy, **facts | {"reviews": reviews + noise}) == before
    wider = verdict(policy, **facts | {"changed_paths": {*some, *more}})
    order = ["allowed", "blocked", "denied"]
    assert order.index(wider[0]) >= order.index(before[0])
