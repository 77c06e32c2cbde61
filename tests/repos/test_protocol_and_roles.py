from tests.support.agwp import REPO


async def test_anyone_learns_what_the_server_speaks(admin):
    stranger = admin.using("none")
    spoken = await stranger("Protocol.Negotiate", supported_versions=["agwp.v2", "agwp.v1"])
    assert (spoken["protocol_version"], spoken["auth_methods"]) == ("agwp.v1", ["bearer"])
    assert {"execution.jobs", "auth.run_credentials", "agents.operate"} <= set(spoken["features"])
    shared = await stranger("Protocol.Negotiate", features=["execution.jobs", "time.travel"])
    assert shared["features"] == ["execution.jobs"]
    refused = await stranger.code("Protocol.Negotiate", supported_versions=["agwp.v2"])
    assert refused == "failed_precondition"


async def test_an_admin_lists_every_role_and_others_their_own(admin, acting_as):
    ann = await acting_as("user:ann", "writer")
    await acting_as("agent:bot", "reader")

    async def listed(client, **filters):
        bindings = (await client("Admin.ListRoles", **filters))["bindings"]
        return {(one["subject"], one["repo"], one["role"]) for one in bindings}

    anns, bots = ("user:ann", REPO, "writer"), ("agent:bot", REPO, "reader")
    assert await listed(admin) == {anns, bots}
    assert await listed(admin, subject="agent:bot") == {bots}
    assert await listed(ann) == {anns}
    assert await ann.code("Admin.ListRoles", subject="agent:bot") == "permission_denied"
