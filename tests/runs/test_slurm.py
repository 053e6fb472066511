"""Slurm's settings on the form and in sweeps, and the verdict that what-ifs carry."""

import pytest

from dashboard.library.models import Item
from scheduler import inputs, simulate
from tests.dashboard_actions import ask, html, run_of, upload, words, work
from tests.runs.twin_files import NAMES, archive
from tests.sharing.test_names_on_a_link import all_at, parts_of, without_plotly
from tests.studies.actions import compare, study_of, sweep, table, what_if, work_off

LIMIT = "qos:normal.MaxTRESPerUser"


def started(web, **options):
    upload(web, {"twin.tar.gz": archive(**options)})
    workload, site = (Item.objects.get(kind=kind) for kind in ("workload", "site"))
    return work(run_of(ask(web, workload, site=site.latest.pk)))


@pytest.fixture
def twin(web):
    return started(web)


def verdict(web, subject):
    return " ".join(html(web.get(subject.get_absolute_url())).select_one(".fidelity").get_text().split())


def test_the_form_shows_the_sites_own_values_and_not_our_queueing(web, twin):
    form = html(web.get(f"/runs/new?again={twin.pk}"))
    values = {field["name"]: field.get("value") for field in form.select("input[name^=set-]")}
    wanted = {
        LIMIT: "gres/gpu=2",
        "PriorityWeightAge": "100",
        "bf_window": "1440",
        "account:genetics.Fairshare": "3",
    }
    assert {name: values[f"set-{name}"] for name in wanted} == wanted
    assert not form.select("[name=set-backfill]")


def test_a_wrong_value_is_marked_at_its_field_and_kept(web, twin):
    answer = ask(web, twin.workload.item, site=twin.site_id, **{f"set-{LIMIT}": "four"})
    field = html(answer).select_one("[aria-invalid]")
    assert (answer.status_code, field["name"], field["value"]) == (422, f"set-{LIMIT}", "four")


def test_a_what_if_says_what_changed_and_carries_its_twins_verdict(web, twin):
    changed = what_if(web, twin, **{"QOS:normal.maxtrespu": "gpu=5"})
    assert (changed.resolved["options"], changed.summary["mean_wait_s"]) == (
        {LIMIT: "gres/gpu=5"},
        pytest.approx(1800, abs=1),
    )
    assert "qos:normal MaxTRESPerUser: gres/gpu=2 → gres/gpu=5" in words(web.get(changed.get_absolute_url()))
    for subject in (changed, what_if(web, twin, load="2"), study_of(compare(web, twin, changed))):
        assert verdict(web, subject).startswith("Its twin is close to the log")


def test_the_what_ifs_of_a_mended_twin_carry_the_mended_verdict(web):
    mended = what_if(web, started(web, limit=""), **{LIMIT: "gres/gpu=2"})
    assert verdict(web, mended).startswith("Close to the log")
    assert verdict(web, what_if(web, mended, **{LIMIT: "gres/gpu=9"})).startswith("Its twin is close")


def test_a_changed_run_with_no_twin_says_so(web):
    upload(web, {"twin.tar.gz": archive()})
    workload, site = (Item.objects.get(kind=kind) for kind in ("workload", "site"))
    run = work(run_of(ask(web, workload, site=site.latest.pk, **{f"set-{LIMIT}": "gres/gpu=5"})))
    assert verdict(web, run).endswith("run it without them to judge the twin.")


def test_another_policy_drops_slurms_settings(web, twin):
    other = what_if(web, what_if(web, twin, bf_window="60"), policy="easy")
    assert (other.state, other.resolved["options"]) == ("done", {})


def test_a_sweep_takes_slurms_names(web, twin):
    study = study_of(sweep(web, twin, setting0=LIMIT, values0="gres/gpu=1\ngres/gpu=5"))
    work_off()
    waits = [float(row["mean_wait_s"]) for row in table(web, study, "options")]
    assert waits == pytest.approx([4.5 * 3600, 1800], abs=5)
    assert verdict(web, study).startswith("Its twin is close to the log")


def named(texts):
    return {(part, name) for part, text in without_plotly(texts).items() for name in NAMES if name in text}


def test_a_link_names_no_account_or_user_and_its_bundle_repeats_the_run(web, client, tmp_path):
    changes = {
        "account:dormant.Fairshare": "9",
        "user:tremors.MaxJobs": "1",
        "partition:gpu.DenyAccounts": "dormant",
    }
    first = started(web, limit="")
    for run in (first, what_if(web, first, **changes)):
        texts = all_at(client, run.share(shares_inputs=True), [*parts_of(run), "job?job=19"])
        assert ({"", "figures/account_tree", "bundle.zip"} <= texts.keys(), named(texts)) == (True, set())
    (path := tmp_path / "bundle.zip").write_bytes(client.get(run.share() + "bundle.zip").getvalue())
    loaded = inputs.load(path)
    assert simulate(loaded.workload, loaded.site).jobs["start_s"].equals(run.result().jobs["start_s"])


def test_a_sweeps_link_names_no_account(web, client, twin):
    study = study_of(sweep(web, twin, setting0="account:genetics.Fairshare", values0="1, 9"))
    work_off()
    page = html(client.get(link := study.share()))
    parts = [f"charts/{chart['data-figure']}" for chart in page.select("[data-figure]")]
    parts += [each["href"] for each in page.select("a[href^=tables]")] + ["", "report.html"]
    texts = all_at(client, link, parts)
    assert (set(texts), named(texts)) == (set(parts), set())


def test_an_upload_with_pseudonyms_keeps_each_user_in_the_account_tree(tmp_path):
    (path := tmp_path / "twin.tar.gz").write_bytes(archive())
    given = inputs.load(path, pseudonyms=True)
    members = {(each.account, each.user) for each in given.site.slurm.associations}
    assert {(job.account, job.user) for job in given.workload.jobs} < members
    assert not any(name in repr(given.site) for name in NAMES)
