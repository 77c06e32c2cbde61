import html

import pytest

from tests.support.browser import expect


@pytest.mark.parametrize(
    ("name", "source"), [("rooms", "/api/v1/openapi.json"), ("repositories", "/openapi.json")]
)
async def test_every_operation_and_schema_is_shown_to_anyone(api, name, source):
    document = (await api.http.get(source)).json()
    shown = html.unescape((await api.http.get(f"/reference/{name}")).text)
    for path, methods in document["paths"].items():
        assert shown.count(f"<code>{path}</code><span") == len(methods), path
    for schema in document["components"]["schemas"]:
        assert f'id="schema-{schema}"' in shown


async def test_finding_an_operation_and_following_its_types(window):
    tab = await window.open("/reference")
    await tab.get_by_label("Filter").fill("post claims")
    await expect(tab.locator("summary:visible code")).to_have_text(
        ["/api/v1/claims", "/api/v1/claims/release"]
    )
    await tab.locator("#post_claims summary").click()
    await expect(tab.locator("#post_claims")).to_contain_text("Held to 5 to 480")
    await tab.check("reference")
    await tab.link("Claim").first.click()
    await expect(tab.locator("#schema-Claim").get_by_text("expires_ts")).to_be_visible()

    await tab.follow(tab.link("Repositories (AGWP)"))
    await tab.get_by_label("Filter").fill("lease")
    await tab.locator("#Agent_AcquireLease summary").click()
    await expect(tab.locator("#Agent_AcquireLease")).to_contain_text("Needs lease.write")
    await tab.check("reference-agwp")
