"""Small Slurm clusters, written as their own files."""

from scheduler import Workload, formats, simulate
from scheduler.formats import Source
from scheduler.inputs import sorted_out
from tests.formats.clusters import ZERO, account, sacct
from tests.making import column, job

# Without these two delays, a start is the arrival or the end that allows it.
PROMPT = {"completing_time": 0, "batch_sched_delay": 0}
HOUR = 3600


def read(*texts):
    sources = [Source(f"file{number}.txt", text.encode()) for number, text in enumerate(texts)]
    return sorted_out(formats.read(sources), pseudonyms=False)


def conf(nodes=1, *lines, node="", partition=""):
    """Nodes of four CPUs and 8,000 MB."""
    return "\n".join(
        [
            "ClusterName=lab",
            "AccountingStorageEnforce=limits",
            f"NodeName=n[1-{nodes}] CPUs=4 RealMemory=8000 {node}",
            f"PartitionName=batch Nodes=ALL Default=YES {partition}",
            *lines,
            "",
        ]
    )


def task(id, submit=0, run=100, cores=4, nodes=1, **fields):
    """So many cores on each of so many nodes."""
    return job(id, submit, run, nodes, cores=cores, spread="one-per-node" if nodes > 1 else "any", **fields)


def run(jobs, *files, settings=None, **more):
    workload = Workload(tuple(jobs), epoch_s=ZERO)
    return simulate(workload, read(*files).site, settings=PROMPT | (settings or {}) | more)


def logged(id, submit=0, run=100, line="", cpus=4, nodes=1, memory="", **cells):
    """A row of sacct's for a job that did not wait."""
    tres = f"cpu={cpus},node={nodes}" + f",mem={memory}M" * bool(memory)
    return account(id, submit, submit, run, AllocTRES=tres, SubmitLine=f"sbatch {line} job.sh") | cells


def replay(rows, *files, settings=None, **more):
    given = read(sacct(*rows), *files)
    return simulate(given.workload, given.site, settings=PROMPT | (settings or {}) | more)


def order(result):
    return "".join(result.jobs.sort("start_s")["job_id"])


def start(result, id):
    return column(result, "start_s")[column(result, "job_id").index(id)]
