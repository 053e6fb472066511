import re
import runpy

import pytest

from scheduler.model.causes import CAUSES
from scheduler.policies import presets
from tests.docs.pages import DOCS, PAGES


def test_the_settings_page_is_current():
    assert runpy.run_path(DOCS / "write_settings.py")["text"]() == (DOCS / "settings.md").read_text("utf-8")


def test_every_preset_and_cause_is_documented():
    text = (DOCS / "policies.md").read_text("utf-8") + (DOCS / "dcworms.md").read_text("utf-8")
    assert [name for name in [*presets.catalogue(), *CAUSES] if f"`{name}`" not in text] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / (target or page.name)
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.+)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
