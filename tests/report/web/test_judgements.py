import pytest
from playwright.sync_api import expect

import callgauge
from tests.support.judges import poll

pytestmark = pytest.mark.slow


def test_the_judges_explanations_are_shown_as_text(page, view, server, bfcl):
    server.script(poll("no", "<b>Needless</b>"), poll("yes"))
    judge = {"judge_model": "openai/judge", "judge_base_url": server.url}
    callgauge.run("tsq/BFCL_v3_irrelevance", "baseline/silent", limit=1, name="judged", **judge)
    page.goto(view())
    page.get_by_role("link", name="judged").click()
    page.locator(".entry").first.click()
    page.get_by_text("Judge, 2 of 3 yes").click()
    expect(page.get_by_text("No. <b>Needless</b>")).to_be_visible()
