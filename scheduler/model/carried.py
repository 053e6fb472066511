"""Jobs that were already running when their log began."""

from msgspec.structs import replace

from scheduler.model.inventory import Inventory
from scheduler.model.site import Site
from scheduler.model.workload import Job, Workload


def is_carried(job: Job) -> bool:
    return job.immediate and job.recorded_start_s is not None and job.recorded_start_s < job.submit_s


def fitted(workload: Workload, site: Site) -> Workload:
    """They go back to their own nodes, where they fit together, unless the site lacks one of those."""
    hosts = {host for job in workload.jobs if job.hosts and is_carried(job) for host in job.hosts}
    if not hosts or all(map(Inventory(site).named, hosts)):
        return workload
    jobs = (replace(job, hosts=()) if is_carried(job) else job for job in workload.jobs)
    return replace(workload, jobs=tuple(jobs))
