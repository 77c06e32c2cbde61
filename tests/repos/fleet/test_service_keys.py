import pytest

from edge.common.agwp.json_mapping import to_json
from edge.common.signing import Signer
from tests.support.agwp import REPO, Failed

KEY = Signer()
ENROLMENT = {"subject": "service:ci", "public_key": KEY.public_key, "scope": {"repos": [REPO]}}


@pytest.fixture
def exchange(admin, clock):
    async def exchange(proof=None):
        minted = await admin.using("none")(
            "Admin.ExchangeServiceKey", **proof or to_json(KEY.prove(clock.now))
        )
        assert minted["credential"]["expires_at_ms"] == clock.now + 15 * 60_000
        return admin.using(minted["token"])

    return exchange


async def test_a_key_gets_short_tokens_long_after_its_enroller_has_gone(
    admin, acting_as, exchange, clock
):
    ann = await acting_as("user:ann", "admin")
    await ann("Admin.GrantRole", subject="service:ci", role="runner", repo=REPO)
    key = await ann("Admin.EnrolServiceKey", **ENROLMENT)
    assert await ann("Admin.EnrolServiceKey", **ENROLMENT) == key
    await admin("Admin.RevokeRole", subject="user:ann", role="admin", repo=REPO)
    early = await exchange()
    clock.advance(days=400)
    assert await early.code("Protocol.Whoami") == "unauthenticated"
    caller = await (await exchange())("Protocol.Whoami")
    assert (caller["identity"], caller["roles"]) == ("service:ci", [f"{REPO}:runner"])
    assert caller["scope"]["repos"] == [REPO]
    assert await admin("Admin.ListServiceKeys") == {"keys": [key | {"last_used_ms": clock.now}]}


async def test_revoking_a_key_ends_its_tokens_and_their_streams(admin, exchange, clock):
    await admin("Admin.GrantRole", subject="service:ci", role="runner", repo=REPO)
    key, service = await admin("Admin.EnrolServiceKey", **ENROLMENT), await exchange()
    child = service.using((await service("Admin.MintCredential"))["token"])
    async with service.subscribe() as next_event:
        revoked = await admin("Admin.RevokeServiceKey", key_id=key["id"])
        with pytest.raises(Failed, match="unauthenticated"):
            await next_event()
    assert revoked["revoked_at_ms"] == clock.now
    assert await child.code("Protocol.Whoami") == "unauthenticated"
    with pytest.raises(Failed, match="has been revoked"):
        await exchange()
    assert await admin("Admin.ListServiceKeys") == {"keys": []}
    assert await admin("Admin.ListServiceKeys", include_revoked=True) == {"keys": [revoked]}


async def test_a_proof_is_good_once_and_only_while_fresh(admin, exchange, clock):
    await admin("Admin.EnrolServiceKey", **ENROLMENT)
    proof = to_json(KEY.prove(clock.now))
    await exchange(proof)
    for sent, cause in [
        (proof, "has been used"),
        (proof | {"public_key": KEY.public_key.upper()}, "has been used"),
        (proof | {"nonce": "n" * 32}, "not signed by that key"),
        (proof | {"nonce": ""}, "nonce: expected"),
        (to_json(KEY.prove(clock.now - 300_001)), "server's clock"),
        (to_json(KEY.prove(clock.now + 300_001)), "server's clock"),
        (to_json(Signer().prove(clock.now)), "not enrolled"),
    ]:
        with pytest.raises(Failed, match=cause):
            await exchange(sent)


async def test_expired_tokens_do_not_pile_up(admin, exchange, clock):
    await admin("Admin.EnrolServiceKey", **ENROLMENT)
    earliest = to_json(KEY.prove(clock.now + 300_000))
    await exchange(earliest)
    for _ in range(6):
        clock.advance(minutes=5)
        await exchange()
        with pytest.raises(Failed, match=r"has been used|server's clock"):
            await exchange(earliest)
    listed = await admin("Admin.ListCredentials", subject="service:ci", include_revoked=True)
    assert len(listed["credentials"]) == 3


async def test_only_an_admin_of_all_its_scope_manages_a_key(admin, acting_as):
    boss, ann = await acting_as("service:boss", "delegator"), await acting_as("user:ann", "admin")
    minter = await acting_as("user:ann", operations=["credentials.mint"])
    everywhere = ENROLMENT | {"scope": {}}
    for who, sent, code in [
        (boss, ENROLMENT, "permission_denied"),
        (boss, ENROLMENT | {"subject": "service:boss"}, "permission_denied"),
        (minter, ENROLMENT, "permission_denied"),
        (ann, everywhere, "permission_denied"),
        (admin, ENROLMENT | {"subject": "user:ann"}, "invalid_argument"),
        (admin, ENROLMENT | {"public_key": "ab"}, "invalid_argument"),
    ]:
        assert await who.code("Admin.EnrolServiceKey", **sent) == code
    key = await admin("Admin.EnrolServiceKey", **everywhere)
    assert await admin.code("Admin.EnrolServiceKey", **ENROLMENT) == "already_exists"
    assert await ann("Admin.ListServiceKeys") == {"keys": []}
    assert await boss.code("Admin.ListServiceKeys") == "permission_denied"
    assert await ann.code("Admin.RevokeServiceKey", key_id=key["id"]) == "not_found"
