"""How fast work gets done on the cores that a job holds."""

from bisect import bisect_right
from math import ceil, floor
from typing import NamedTuple

from scheduler.engine.clock import snap
from scheduler.engine.resources import MILLI
from scheduler.model.scenario import Scenario
from scheduler.model.site import Processor
from scheduler.model.workload import Job, Phase


class Stretch(NamedTuple):
    length_s: float
    work_s: float
    phase: int  # -1 for a job without phases.


def _whole(speed: float) -> float:
    """DCworms rounds the mean speed."""
    return floor(speed + 0.5) or speed


def left(job: Job, done_s: float, spent_s: float) -> float:
    """Of a job's limit. Slow hardware stretches a limit, and fast hardware does not shrink it."""
    used = done_s if job.limit_s is None or done_s < spent_s else spent_s
    rest = (job.limit_s or job.work_s) - used
    return snap(rest) if rest > 0 else 0


class Pace:
    def __init__(self, scenario: Scenario) -> None:
        self._references = scenario.site.reference_speeds
        self._kills = scenario.settings.overrun == "kill"
        self._starts: list[int] = []
        self._processors: list[Processor] = []
        for span in scenario.inventory.spans:
            core = span.first_core
            mixed = len(span.node.processors) > 1
            for processor in span.node.processors * (span.node.count if mixed else 1):
                if not self._processors or processor != self._processors[-1]:
                    self._starts.append(core * MILLI)
                    self._processors.append(processor)
                core += processor.count * processor.cores
        self._starts.append(scenario.inventory.cores * MILLI)
        self._distinct = set(self._processors)
        self._slowest = min(processor.speed for processor in self._distinct)
        self._slowdowns: dict[int, float] = {}
        self._gpu_load = scenario.settings.gpu_load
        self._gpu_slowdown = max(
            (g.slowdown for span in scenario.inventory.spans for g in span.node.gpus), default=1
        )
        self.scales = self._gpu_slowdown > 1 or any(
            job.reference_speed or job.phases for job in scenario.workload.jobs
        )
        self.ranks = max(len(processor.levels()) for processor in self._distinct) or 1

    def worst(self, job: Job, pstate: int) -> float:
        """The most by which a job's limit can stretch, wherever it lands."""
        if pstate not in self._slowdowns:
            self._slowdowns[pstate] = max(processor.slowdown(pstate) for processor in self._distinct)
        if job.reference_speed:
            scale = job.reference_speed / _whole(self._slowest)
        else:
            scale = max((self._scale(phase, self._slowest) for phase in job.phases), default=1)
        factor = self._slowdowns[pstate] * scale
        if self._gpu_slowdown > 1 and job.gpus:
            factor *= self._gpu_slowdown
        # A limit that the user gave never shrinks.
        return factor if job.limit_s is None else max(factor, 1)

    def allowance(self, job: Job, left_s: float, pstate: int) -> float:
        """The time to plan for `left_s` of a job's limit."""
        if not (pstate or self.scales):
            return left_s
        factor = self.worst(job, pstate)
        if job.reference_speed:
            return ceil(left_s * factor - 1e-9)
        return left_s if factor == 1 else snap(left_s * factor)

    def stretches(
        self, job: Job, done_s: float, spent_s: float, cores: list[int], gpu_slowdown: float, pstate: int
    ) -> tuple[list[Stretch], bool]:
        """The rest of a job's run, and whether it ends in a kill. `done_s` of work took `spent_s`."""
        speed, slowdown = self._held(cores, pstate)
        plan = []
        skip = done_s
        for index, phase in enumerate(job.phases or (Phase(job.work_s),)):
            work = phase.duration_s - skip
            skip = max(0, -work)
            if work > 0:
                share = phase.cpu / 100
                scale = (
                    job.reference_speed / _whole(speed) if job.reference_speed else self._scale(phase, speed)
                )
                gpu = (self._gpu_load if phase.gpu is None else phase.gpu) / 100
                length = work * (1 - share + share * slowdown) * (1 - gpu + gpu * gpu_slowdown) * scale
                plan.append(Stretch(length, work, index if job.phases else -1))
        if job.reference_speed and (total := sum(stretch.length_s for stretch in plan)):
            rounded = floor(total + 0.5 + 1e-9) / total
            plan = [stretch._replace(length_s=stretch.length_s * rounded) for stretch in plan]
        if self._kills and job.limit_s is not None and job.work_s > job.limit_s + 1e-9:
            until = max(_time_for(plan, job.limit_s - done_s), job.limit_s - spent_s)
            until = min(until, self.allowance(job, left(job, done_s, spent_s), pstate))
            if until < sum(stretch.length_s for stretch in plan):
                return cut(plan, until), True
        return plan, False

    def _scale(self, phase: Phase, speed: float) -> float:
        return self._references.get(phase.reference, speed) / speed

    def _held(self, cores: list[int], pstate: int) -> tuple[float, float]:
        """The mean speed of these cores, and the largest slowdown among them: the tasks keep in step."""
        amounts: dict[Processor, int] = {}
        for low, high in zip(cores[::2], cores[1::2], strict=True):
            at = bisect_right(self._starts, low)
            while low < high:
                stop = min(high, self._starts[at])
                processor = self._processors[at - 1]
                amounts[processor] = amounts.get(processor, 0) + stop - low
                low, at = stop, at + 1
        speed = sum(processor.speed * amount for processor, amount in amounts.items()) / sum(amounts.values())
        return speed, max(processor.slowdown(pstate) for processor in amounts) if pstate else 1


def _time_for(plan: list[Stretch], work_s: float) -> float:
    time = 0.0
    for stretch in plan:
        time += stretch.length_s * min(max(work_s / stretch.work_s, 0), 1)
        work_s -= stretch.work_s
    return time


def cut(plan: list[Stretch], length_s: float) -> list[Stretch]:
    """The first `length_s` of a run."""
    kept = []
    for stretch in plan:
        if stretch.length_s > length_s:
            if length_s > 1e-9:
                kept.append(Stretch(length_s, stretch.work_s * length_s / stretch.length_s, stretch.phase))
            break
        kept.append(stretch)
        length_s -= stretch.length_s
    return kept


def skip(plan: list[Stretch], length_s: float) -> list[Stretch]:
    """What follows the first `length_s` of a run."""
    return cut(plan[::-1], sum(stretch.length_s for stretch in plan) - length_s)[::-1]
