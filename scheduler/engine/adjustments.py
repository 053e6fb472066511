"""Settings that change the jobs or the hardware before the clock starts."""

from msgspec.structs import replace

from scheduler.model.errors import InputError
from scheduler.model.settings import Settings
from scheduler.model.site import Gpu, Site, with_nodes
from scheduler.model.workload import Job, Phase, Workload


def with_overheads(workload: Workload, settings: Settings) -> Workload:
    slows = settings.overhead_for != "none" and (settings.slowdown or settings.boot_time)
    if not slows and settings.task_memory is None:
        return workload
    factor, boot = 1 + settings.slowdown / 100, settings.boot_time

    def adjusted(job: Job) -> Job:
        if settings.task_memory is not None:
            job = replace(
                job, tasks=tuple(replace(tasks, memory_mb=settings.task_memory) for tasks in job.tasks)
            )
        if not slows or settings.overhead_for not in ("all", job.kind):
            return job
        phases = tuple(replace(phase, duration_s=phase.duration_s * factor) for phase in job.phases)
        return replace(
            job,
            run_s=None if job.run_s is None else job.run_s * factor + boot,
            limit_s=None if job.limit_s is None else job.limit_s * factor + boot,
            phases=(Phase(boot, gpu=0), *phases) if phases and boot else phases,
        )

    return replace(workload, jobs=tuple(map(adjusted, workload.jobs)))


def with_gpu_cap(site: Site, watts: float, exponent: float) -> Site:
    """A busy GPU draws the cap in place of its peak, and its speed follows what that leaves above idle."""

    def capped(gpu: Gpu) -> Gpu:
        idle, peak = gpu.idle_w or 0, gpu.peak_w or 0
        if watts >= peak:
            return gpu
        if watts < idle + (peak - idle) / 100:
            cause = f"a cap of {watts:g} W leaves nothing for work on a GPU that idles at {idle:g} W"
            raise InputError(cause, field="gpu_power_cap")
        return replace(
            gpu, peak_w=watts, slowdown=gpu.slowdown * ((peak - idle) / (watts - idle)) ** exponent
        )

    return with_nodes(site, lambda node: replace(node, gpus=tuple(map(capped, node.gpus))))
