import io
import zipfile

import polars as pl
import pytest

from dashboard.library.models import Item
from scheduler.examples import EXAMPLES
from tests.dashboard_actions import every_section, html, run_of, upload, words, work


def fetch(client, page, name):
    return client.get(page + name).getvalue()


@pytest.mark.parametrize("slug", EXAMPLES)
def test_a_bundle_gives_the_same_jobs_in_a_fresh_data_folder(
    slug, web, outsider, example_run, settings, tmp_path
):
    page = example_run(slug).get_absolute_url()
    bundle, jobs = fetch(web, page, "bundle.zip"), fetch(web, page, "jobs.csv")
    settings.MEDIA_ROOT = tmp_path / "elsewhere"
    report = outsider.get(upload(outsider, {"bundle.zip": bundle}).url)
    form = html(outsider.get(html(report).select_one("main a.primary")["href"])).select_one("main form")
    offered = {field["name"]: field.get("value", "") for field in form.select("input[name]")}
    for field in form.select("select"):
        offered[field["name"]] = (field.select_one("[selected]") or field.option)["value"]
    again = work(run_of(outsider.post("/runs/new", offered)))
    assert fetch(outsider, again.get_absolute_url(), "jobs.csv") == jobs


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [(b'"version": "', b'"version": "0', "may differ"), (b'bundle": 1', b'bundle": 2', "reads format 1")],
)
def test_a_bundle_of_another_version_says_so(web, example_run, old, new, said):
    bundle = zipfile.ZipFile(io.BytesIO(fetch(web, example_run("gpus").get_absolute_url(), "bundle.zip")))
    response = upload(web, {name: bundle.read(name).replace(old, new) for name in bundle.namelist()})
    assert said in words(web.get(response.url) if response.status_code == 302 else response)
    assert Item.objects.count() == (4 if said == "may differ" else 2)


def test_a_link_gives_the_inputs_only_while_its_owner_says_so(web, client, example_run):
    run = example_run("gpus")
    link = run.share()
    for choice, status in ((None, 404), ({"inputs": "on"}, 200), ({}, 404)):
        if choice is not None:
            web.post(f"/runs/{run.pk}/share-choices", choice | {"token": run.token})
        for name in ("bundle.zip", "run.sqlite"):
            assert client.get(link + name).status_code == status
            assert (name in every_section(client, link)) == (status == 200)


def test_parquet_holds_the_same_table_as_csv(client, example_run):
    link = example_run("leases").share()
    for table in ("jobs", "segments", "power", "usage"):
        typed = pl.read_parquet(fetch(client, link, f"{table}.parquet"))
        text = pl.read_csv(fetch(client, link, f"{table}.csv"), schema=typed.schema)
        assert text.fill_null("").equals(typed.fill_null(""))


def test_the_totals_by_group_save_as_the_address_chooses(web, example_run):
    own, query = example_run("gpus").get_absolute_url(), "?by=user&only=user:vision"
    header, *rows = web.get(f"{own}groups.csv{query}").getvalue().decode().splitlines()
    jobs = sum(source.data.count(b'"user": "vision"') for source in EXAMPLES["gpus"].sources())
    assert [row.split(",")[:2] for row in [header, *rows]] == [["group", "jobs"], ["vision", str(jobs)]]
    assert f"\nvision & {jobs} & ".encode() in web.get(f"{own}groups.tex{query}").getvalue()
