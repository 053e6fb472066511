import re
import runpy
from pathlib import Path

import pytest
from click.testing import CliRunner

from dashboard.cli import main
from scheduler.model.causes import CAUSES
from scheduler.policies import presets

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]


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


@pytest.fixture
def example_policy(tmp_path, monkeypatch):
    source = re.search(r"```python\n(.*?)```", (DOCS / "own-policy.md").read_text("utf-8"), re.DOTALL)[1]
    monkeypatch.chdir(tmp_path)
    Path("smallest.py").write_text(source)
    # On two processors: a job of two, then another of two, then a job of one.
    rows = [
        f"{n} {n - 1} -1 100 {w} -1 -1 {w} 100 -1 1 1 1 -1 -1 -1 -1 -1" for n, w in enumerate([2, 2, 1], 1)
    ]
    Path("log.swf").write_text("\n".join(["; MaxProcs: 2", *rows, ""]))


def starts(*options):
    assert CliRunner().invoke(main, ["simulate", "log.swf", "--out", "out", *options]).exit_code == 0
    return [float(line.split(",")[3]) for line in Path("out/jobs.csv").read_text().splitlines()[1:]]


def test_the_example_policy_runs_from_its_file(example_policy):
    assert starts("--policy", "smallest.py:SmallestFirst") == [0, 200, 100]
    assert starts("--policy", "smallest.py:SmallestFirst", "--set", "patience_s=99") == [0, 100, 200]


def test_the_example_policy_runs_by_its_entry_point(example_policy, tmp_path, monkeypatch, request):
    (package := tmp_path / "smallest-1.dist-info").mkdir()
    (package / "METADATA").write_text("Name: smallest\nVersion: 1\n")
    (package / "entry_points.txt").write_text(
        "[rackcast.policies]\nsmallest-first = smallest:SmallestFirst\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    presets.catalogue.cache_clear()
    request.addfinalizer(presets.catalogue.cache_clear)
    assert starts("--policy", "smallest-first", "--set", "patience_s=99") == [0, 100, 200]
    assert list(presets.catalogue()["smallest-first"].options.model_fields) == ["patience_s"]
