"""Jobs did all their work, at the pace that their processors allow."""

from collections.abc import Iterator

import numpy as np

from scheduler.analysis.audit.evidence import SLACK, Evidence
from scheduler.energy.ranges import Floats, Ints, floats, ints, pairs, sums
from scheduler.model.site import Processor


def adds_up(case: Evidence) -> Iterator[str]:
    loads = case.schedule.loads
    segment, start, end = ints(loads["segment"]), floats(loads["start_s"]), floats(loads["end_s"])
    yield from _tiling(case, segment, start, end)
    work, cpu, running = floats(loads["work_s"]), floats(loads["cpu"]), case.runs[segment]
    active = (work > 0) | (cpu > 0) | (floats(loads["gpu"]) > 0)
    yield from case.blame(segment[active & ~running], "works outside a run")

    asked, job, size = case.asked, case.job[segment], len(case.job)
    total = asked.numbers("run_s")
    share, reference = np.ones(len(segment)), np.full(len(segment), np.nan)
    if phased := asked.having("phases"):
        total[phased] = [case.jobs[row].work_s for row in phased]
        yield from _phases(case, phased, share, reference)
    yield from case.blame(segment[running & (np.abs(cpu - share) > SLACK)], "is not at its phase's cpu share")
    kept = ~case.outcome("requeued")
    done = case.per_job(sums(segment, work, size) * kept)
    slack = case.tick * (1 + sums(job, running, len(case.jobs))) + 1e-9 * total
    yield from case.blame_jobs(case.state("done") & (done < total - slack), "is done with work left")
    yield from case.blame_jobs(done > total + slack, "did more work than it has")

    slowdown, speed = _pace(case, segment, ints(loads["pstate"]))
    scale = np.where(np.isnan(reference), 1, reference / speed)
    nominal = asked.numbers("reference_speed")
    rounded = ~np.isnan(nominal[job])
    scale[rounded] *= (nominal[job] / np.maximum(1, np.floor(speed + 0.5)))[rounded]
    stretch = 1 - cpu + cpu * slowdown
    error = (end - start - work * stretch * scale) * running
    allowed = case.tick + 1e-9 * (end - start) + 0.5 * rounded
    yield from case.blame(segment[np.abs(error) > allowed], "takes a time that does not match its work")
    drift = np.abs(sums(segment, error * rounded, size))
    yield from case.blame(drift > 0.5 + case.tick, "takes a time that does not match its work")

    ran = case.per_job((case.end - case.start) * (case.runs & kept))
    early = case.state("killed") & ~(ran >= asked.limit_s - slack)
    yield from case.blame_jobs(early, "was killed before its limit")
    if case.settings.overrun == "kill":
        most = np.ones(len(case.jobs))
        np.maximum.at(most, job, slowdown * np.maximum(1, scale))
        latest = asked.limit_s * most + slack + ~np.isnan(nominal) * case.per_job(case.runs)
        yield from case.blame_jobs(ran > latest, "runs past its limit")


def _tiling(case: Evidence, segment: Ints, start: Floats, end: Floats) -> Iterator[str]:
    order = np.argsort(segment, kind="stable")
    segment, start, end = segment[order], start[order], end[order]
    opens = np.diff(segment, prepend=-1) != 0
    gaps = ~case.same(start, np.where(opens, case.start[segment], np.roll(end, 1)))
    gaps |= np.roll(opens, -1) & ~case.same(end, case.end[segment])
    bare = case.holding & (case.end > case.start)
    bare[segment] = False
    yield from case.blame(np.append(segment[gaps], np.flatnonzero(bare)), "has loads that do not fill it")


def _phases(case: Evidence, phased: list[int], share: Floats, reference: Floats) -> Iterator[str]:
    """Fills in, for each load, its phase's cpu share and the speed of its reference hardware."""
    loads, speeds = case.schedule.loads, case.scenario.site.reference_speeds
    phases = [phase for row in phased for phase in case.jobs[row].phases]
    counts = np.zeros(len(case.jobs), dtype=np.int64)
    counts[phased] = [len(case.jobs[row].phases) for row in phased]
    segment = ints(loads["segment"])
    rows = np.flatnonzero(case.runs[segment] & (counts[case.job[segment]] > 0))
    segment, number = segment[rows], ints(loads["phase"])[rows]
    job = case.job[segment]
    yield from case.blame(segment[(number < 0) | (number >= counts[job])], "is in a phase that it lacks")
    phase = (np.cumsum(counts) - counts)[job] + number
    share[rows] = np.array([each.cpu / 100 for each in phases])[phase]
    reference[rows] = np.array([speeds.get(each.reference, np.nan) for each in phases])[phase]
    lengths = np.array([each.duration_s for each in phases])
    done = sums(phase, floats(loads["work_s"])[rows] * ~case.outcome("requeued")[segment], len(phases))
    overdone = done > lengths * (1 + 1e-9) + case.tick
    yield from case.blame(segment[overdone[phase]], "does more of a phase than there is")


def _pace(case: Evidence, segment: Ints, rank: Ints) -> tuple[Floats, Floats]:
    """For each load: the largest slowdown among the processors held, and the mean speed of the cores."""
    hardware, pieces, size = case.hardware, case.pieces, len(case.job)
    row, processor, cores = hardware.processors(pieces)
    cores, holder = cores * (pieces.end - pieces.first)[row], pieces.segment[row]
    speeds = hardware.at_ranks(lambda each, _: each.speed, processor, np.zeros_like(processor))
    speed = sums(holder, cores * speeds, size)[segment] / sums(holder, cores, size)[segment]
    slowdown = np.ones(len(segment))
    slowed = np.flatnonzero(rank)
    load, held = pairs(segment[slowed], holder)
    np.maximum.at(
        slowdown, slowed[load], hardware.at_ranks(Processor.slowdown, processor[held], rank[slowed[load]])
    )
    return slowdown, speed
