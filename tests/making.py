"""Short ways to write down a job, a site and what became of the jobs."""

from scheduler import Gpu, Job, Node, PowerState, Processor, PState, Site, Tasks, Workload, simulate
from scheduler.model.site import Transition


def job(id, submit=0, run=100, width=1, limit="run", *, cores=1, memory=0, gpus=0, **fields):
    fields.setdefault("tasks", (Tasks(width, cores, memory, gpus),))
    return Job(str(id), submit, run_s=run, limit_s=run if limit == "run" else limit, **fields)


def hosts(count, cores=1, memory=None, gpus=0, **fields):
    cards = (Gpu(gpus, "A100", 40_960, 50, 250),) if gpus else ()
    return Site((Node("", count, (Processor(cores=cores),), memory, cards, **fields),))


def server(count=1, cores=1, down=0, up=0, **fields):
    """Draws 100 W idle, and 100 W more for each busy core (40 W at half speed). Switching draws 150 W."""
    cpu = Processor(cores, idle_w=0, off_w=0, pstates=(PState("P0", 100, 2000), PState("P1", 40, 1000)))
    states = (
        PowerState("ON", 100, (Transition("OFF", down, 150),)),
        PowerState("OFF", 0, (Transition("ON", up, 150),)),
    )
    return Node(count=count, processors=(cpu,), states=states, **fields)


def run(jobs, site, policy="easy", tariff=None, **settings):
    site = Site.of_nodes(site) if isinstance(site, int) else Site((site,)) if isinstance(site, Node) else site
    return simulate(Workload(tuple(jobs)), site, policy=policy, settings=settings, tariff=tariff)


def column(result, name):
    return result.jobs[name].to_list()


def starts(result):
    return column(result, "start_s")


def ends(result):
    return column(result, "end_s")


def segments(result, id):
    """A job's segments as (kind, start, end)."""
    rows = result.schedule.segments.filter(job=column(result, "job_id").index(str(id)))
    return rows.select("kind", "start_s", "end_s").rows()


def nodes(result, id, kind="run"):
    """The nodes of each of a job's segments of one kind."""
    rows = result.schedule.segments.with_row_index().filter(
        job=column(result, "job_id").index(str(id)), kind=kind
    )
    spans = [
        result.schedule.holds.filter(segment=n).select("first_node", "end_node").rows() for n in rows["index"]
    ]
    return [sorted({node for span in each for node in range(*span)}) for each in spans]
