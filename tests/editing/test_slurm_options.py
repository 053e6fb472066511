import pytest
from msgspec.structs import replace

from scheduler import formats
from scheduler.editing import bulk, jobs, selection
from scheduler.editing.difference import difference
from scheduler.editing.paste import paste
from scheduler.editing.text_edit import applied
from scheduler.formats import Source
from scheduler.model.errors import InputError
from scheduler.model.site import Node, Processor, Site
from scheduler.model.workload import Job, Tasks, Workload
from scheduler.policies.slurm import setup

SIZE = "ntasks=4 nodes=1 cpus-per-task=2 ntasks-per-node=4 cpus=8 any-nodes mem=4G --mem-per-cpu=512"
JOB = Job(
    "1", 0, (Tasks(1, 8, 4096),), 60, 60, queue="a", options=f"{SIZE} partitions=a partition=a,b nice=5"
)
WORKLOAD = Workload((JOB,))


def edited(path, text, job=JOB):
    return selection.changed(Workload((job,)), [job], jobs.setter(path, text)).jobs[0]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("count", "2"),
        ("tasks.0.count", "2"),
        ("tasks.0.cores", "2"),
        ("memory_mb", ""),
        ("total_cores", "16"),
        ("total_memory_mb", "1G"),
        ("spread", "one-node"),
    ],
)
def test_a_new_size_drops_the_options_of_the_old_one(path, text):
    assert edited(path, text).options == "partition=a,b nice=5"


def test_a_new_queue_drops_only_the_partitions():
    assert edited("queue", "b").options == f"{SIZE} nice=5"


@pytest.mark.parametrize(("path", "text"), [("run_s", "5"), ("cores", "8"), ("gpus", "1"), ("queue", "a")])
def test_other_edits_leave_the_options(path, text):
    assert edited(path, text).options == JOB.options


def test_bulk_changes_pastes_and_new_task_groups_drop_them_too():
    made = [
        bulk.set_field(WORKLOAD, [JOB], "cores", "2")[0],
        paste(WORKLOAD, "3", [JOB], ["count"]).workload,
        paste(WORKLOAD, f"id\ttasks\tcores\toptions\n1\t3\t6\t{JOB.options}", [], []).workload,
        selection.changed(WORKLOAD, [JOB], lambda job: jobs.with_part(job, "tasks")),
    ]
    assert [each.jobs[0].options for each in made] == ["partition=a,b nice=5"] * 4


def test_options_that_are_pasted_with_the_new_size_stay():
    [job] = paste(WORKLOAD, "id\ttasks\tSlurm options\n1\t3\tntasks=3", [], []).workload.jobs
    assert (job.cores, job.options) == (3 * 8, "ntasks=3")


def test_text_that_hides_the_options_drops_them():
    own = Workload((replace(JOB, tasks=(Tasks(8),), options="ntasks=8 nice=5"),))
    shown = formats.read([Source("a.swf", formats.write(own, "swf").data)])[0].model
    typed = replace(shown, jobs=(replace(shown.jobs[0], tasks=(Tasks(2),)),))
    [job] = applied(shown, typed, own, "SWF").jobs
    assert (job.cores, job.options) == (2, "nice=5")


def test_the_policy_gives_an_edited_job_what_was_typed():
    site = Site((Node(processors=(Processor(1, 8),), memory_mb=8192, partitions=("a", "b")),))
    job = replace(JOB, options="partition=a,b mem=4G")

    def submitted(job):
        return setup.submitted(Workload((job,)), site, None)[0].jobs[0]

    assert (submitted(job).queue, submitted(edited("queue", "b", job)).queue) == ("a,b", "b")
    assert submitted(edited("memory_mb", "", job)).memory_mb == 0


def test_both_fields_are_typed_and_told():
    job = edited("held_s", "5m", edited("options", " --nice=10   exclusive", replace(JOB, options="")))
    assert (job.options, job.held_s) == ("nice=10 exclusive", 300)
    assert difference(Workload((replace(JOB, options=""),)), Workload((job,))) == [
        "Job 1: held before arrival none → 5 min; Slurm options none → nice=10 exclusive."
    ]
    assert {
        "SWF cannot hold the Slurm options of job 1.",
        "SWF cannot hold the time held before arrival of job 1.",
    } <= set(formats.write(Workload((job,)), "swf").losses)


@pytest.mark.parametrize(
    ("path", "text", "cause"),
    [
        ("options", "-n 6", "long option"),
        ("options", "--ntasks 6", "ntasks=6"),
        ("held_s", "-5", "arrival is -5"),
    ],
)
def test_what_the_policy_could_not_read_is_refused(path, text, cause):
    with pytest.raises(InputError, match=cause):
        edited(path, text)
