import re

from playwright.sync_api import expect


def test_the_page_totals_the_causes_and_offers_the_what_if_only_to_its_owner(example_run, web, client):
    run = example_run("gpus")
    page = web.get(run.get_absolute_url(), {"section": "waiting"}).text
    shares = [int(share) for share in re.findall(r"<strong>(\d+)%</strong>", page)]
    assert abs(sum(shares) - 100) <= len(shares)
    assert 'action="what-if"' in page
    shared = client.get(run.share(), {"section": "waiting"}).text
    assert "Why jobs waited" in shared
    assert 'action="what-if"' not in shared


def test_the_longest_wait_is_explained_and_the_jobs_in_the_way_are_lit(page):
    page.get_by_role("button", name=re.compile("^Run .*GPU")).click()
    page.get_by_role("button", name="Explain the longest wait").click()
    panel = page.get_by_role("complementary", name="Selected job")
    expect(panel).to_contain_text("Why it waited")
    expect(panel).to_contain_text("In the way")
    expect(page.locator("[data-figure=gantt]")).to_contain_text("In the way")
