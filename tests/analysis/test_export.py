import csv
import io
import re
from pathlib import Path

import pytest

from scheduler.analysis import export
from scheduler.model.workload import Image
from tests.analysis.handmade import Plan, job, node


def rows(data):
    return list(csv.DictReader(io.StringIO(data.decode(), newline="")))


def test_jobs_begin_with_the_promised_columns_and_unknown_is_empty():
    plan = (
        Plan(node(), job("a", 2.5, tasks=4), job("b")).run("a", 1e7, 1e7 + 2.5, (0, 4)).fate("b", "rejected")
    )
    lines = [
        ",".join(line.split(",")[:7])
        for line in export.whole(plan.result(), "jobs.csv").decode().splitlines()
    ]
    assert lines == [
        "job_id,state,submit_s,start_s,end_s,wait_s,energy_j",
        "a,done,0,10000000,10000002.5,10000000,500",
        "b,rejected,0,,,,",
    ]


def test_differences_of_times_carry_no_rounding_noise():
    plan = Plan(node(), job("a", 0.2, submit_s=0.1), job("b", submit_s=0.1 + 0.2)).run("a", 0.4, 0.6, (0, 1))
    jobs = rows(export.whole(plan.run("b", 0.3, 10.3, (1, 2)).result(), "jobs.csv"))
    assert [(row["wait_s"], row["run_s"]) for row in jobs] == [("0.3", "0.2"), ("0", "10")]


@pytest.mark.parametrize("batch", [2, 100])
def test_segments_list_their_nodes_as_merged_ranges(batch, monkeypatch):
    monkeypatch.setattr(export, "_BATCH", batch)
    plan = Plan(node(count=9), job("a", tasks=15, image=Image("base", 1)), job("b")).transfer("a", 0, 1, 0, 9)
    plan.run("a", 1, 11, (29, 30), (0, 5), (6, 7), (8, 15), (31, 32)).run("b", 1, 11, (5, 6))
    assert [
        (row["job_id"], row["kind"], row["nodes"])
        for row in rows(export.whole(plan.result(), "segments.csv"))
    ] == [
        ("a", "transfer", "0-8"),
        ("a", "run", "0-3 7"),
        ("b", "run", "1"),
    ]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", '=A1,"x"\n'])
def test_users_text_never_becomes_a_formula(text):
    result = Plan(node(), job(text, user=text, name=text, due_s=15)).run(text, 0, 10, (0, 1)).result()
    (row,), (segment,) = rows(export.whole(result, "jobs.csv")), rows(export.whole(result, "segments.csv"))
    assert row["job_id"] == row["user"] == row["name"] == segment["job_id"] == f"'{text}"
    assert row["lateness_s"] == "-5"


def test_the_manual_names_every_key_and_column():
    result = Plan(node(), job("a")).run("a", 0, 10, (0, 1)).result()
    documented = set(
        re.findall(r"`(\w+)`", (Path(__file__).parents[2] / "docs/outputs.md").read_text("utf-8"))
    )
    tables = (result.jobs, result.power, result.usage, result.nodes, result.dependencies)
    names = {
        *result.summary,
        *result.summary["kinds"]["best-effort"],
        *(c for t in tables for c in t.columns),
    }
    assert names - documented == set()
