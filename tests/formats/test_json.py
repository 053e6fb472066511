import pytest

from scheduler.formats import json_format
from scheduler.model.workload import Job, Tasks, Workload
from tests.formats.samples import one, refusal

WORKLOAD = Workload(tuple(Job(name, 5, (Tasks(2),), 60) for name in "abc"), name="café")
TEXT = """{"rackcast": 1, "workload": {
  "name": "café",
  "jobs": [
    {"id":"a","submit_s":5,"tasks":[{"count":2}],"run_s":60},
    {"id":"b","submit_s":5,"tasks":[{"count":2}],"run_s":60},
    {"id":"c","submit_s":5,"tasks":[{"count":2}],"run_s":60}
  ]
}}
"""


def test_the_stored_form_has_a_version_and_one_job_a_line():
    assert json_format.dumps(WORKLOAD).decode() == TEXT


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_it_is_read_as_editors_save_it_and_equal_shapes_are_shared(encoding):
    model = one(TEXT.encode(encoding)).model
    assert model == WORKLOAD
    assert model.jobs[0].tasks is model.jobs[2].tasks


GHOST = '"id":"b","after":{"terms":[{"type":"parent","job":"ghost"}]}'


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ('"b","submit_s":5', '"b","submit_s":-5', 5, "submit_s is -5"),
        ('"c","submit_s":5', '"c","submit_s":"5"', 6, "Expected `float`"),
        ('"id":"c"', '"id":"c","colour":1', 6, "unknown field `colour`"),
        ('"id":"c"', '"id":"a"', 6, "used twice"),
        ('"id":"b"', GHOST, 5, "ghost"),
        ('"name"', '"title"', 2, "unknown field `title`"),
        ('"café",', '"café"', 3, "malformed"),
        ("  ]\n}}\n", "", 7, "cut short"),
        ('"rackcast": 1', '"rackcast": 2, "more": 0', 1, "version 2"),
        ('"rackcast": 1', '"nb_res": 4', 1, "not Rackcast's"),
    ],
)
def test_an_error_gives_its_line(old, new, line, cause):
    error = refusal(TEXT.replace(old, new))
    assert (error.file, error.line) == ("input", line)
    assert cause in error.cause


@pytest.mark.parametrize("depth", [100, 100_000])
def test_a_tree_that_is_too_deep_is_refused(depth):
    tree = '{"type":"group","children":[' * depth + '{"type":"node"}' + "]}" * depth
    assert "deep" in refusal('{"rackcast":1,"site":{"children":[' + tree + "]}}").cause
