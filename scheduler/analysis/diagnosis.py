"""What a run that is not close to its log probably lacks, and the change that would test that."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from scheduler.analysis import waiting
from scheduler.energy.ranges import Floats, floats
from scheduler.model.result import Result
from scheduler.model.slurm.changes import configured, key_of
from scheduler.model.slurm.config import Slurm
from scheduler.model.slurm.notation import names
from scheduler.model.slurm.reasons import LIMITS
from scheduler.model.units import counted, spelled

_SUSPECTS = 20  # The users or accounts with the most waiting that the run lacks.
_FEWEST = 5  # Of their jobs that waited.
_ENOUGH = 0.6  # Of their recorded waiting, spent at their most while there was room.
_MATTERS = 0.1  # Of all the waiting that the run lacks.
_NOUNS = {"gpus": "GPU", "cores": "core", "jobs": "running job"}
_TRES = {"gpus": "gres/gpu=", "cores": "cpu=", "jobs": ""}


class Advice(NamedTuple):
    sentence: str
    what_if: str = ""  # What to try, or empty if it takes another file.
    settings: dict[str, Any] = {}


class _Ceiling(NamedTuple):
    name: str
    resource: str
    most: float


def diagnosis(result: Result) -> list[Advice]:
    figures = result.summary.get("fidelity")
    if not figures:
        return []
    parts = [each for each in figures["partitions"] if each["jobs"] >= 0.05 * figures["jobs"]]
    off = [each for each in [figures, *parts] if each["verdict"] != "close"]
    if not off:
        return []
    slurm, found = result.settings.policy == "slurm", list(_of_lost(result, figures["lost"]))
    if result.site.slurm and not slurm:
        sentence = "The site has a Slurm configuration, which this policy does not follow."
        return [Advice(sentence, "Try the policy Slurm", {"policy": "slurm"}), *found]
    ratios = [each["simulated_s"] / max(each["recorded_s"], 1) for each in off]
    log = _Recorded(result)
    found += _of_short_waits(result, log) if min(ratios) < 0.8 else []
    found += _of_long_waits(result, log) if max(ratios) > 1.25 else []
    config = result.site.slurm
    if not config:
        sentence = "If the cluster runs Slurm, upload its configuration with its nodes"
        found.append(Advice(f"{sentence}: priorities, limits and reservations decide who waits."))
    elif config.get("PriorityWeightFairshare") and not any(each.usage for each in config.associations):
        found.append(
            Advice("Fair share starts from no usage, so the order may differ: add the output of sshare.")
        )
    elif not found:
        found.append(Advice("Look at what the notes list as not simulated, and at changes since the log."))
    return found


def _of_lost(result: Result, lost: int) -> Iterator[Advice]:
    reasons = result.jobs.filter(pl.col("recorded_wait_s").is_not_null(), state="rejected")["reason"]
    if lost and len(reasons):
        reason = reasons.mode().sort()[0]
        sentence = f"Jobs that ran in the log were rejected ({len(reasons):,}), most because {reason}."
        limited = result.settings.policy == "slurm" and any(
            word in reason for word in (" of ", " keeps it out")
        )
        if limited:
            sentence += " The limit may be newer than the log, or have been lifted for them."
        yield Advice(sentence, *(("Try letting them run", {"over_limit": "run"}) if limited else ()))


class _Recorded:
    """The schedule that the log records, with the run times of the simulation."""

    def __init__(self, result: Result) -> None:
        start = pl.coalesce(
            pl.col("submit_s") + pl.col("recorded_wait_s"), pl.when(kind="immediate").then("start_s")
        )
        kept = ("submit_s", "wait_s", "recorded_wait_s", "cores", "gpus", "user", "account", "qos", "queue")
        self.jobs = (
            result.jobs.select(
                *kept,
                "start_s",
                "end_s",
                jobs=pl.lit(1.0),
                began=start,
                run=pl.col("run_s") - pl.col("lost_s"),
            )
            .drop_nulls(["began", "run"])
            .with_columns(
                ended=pl.col("began") + pl.col("run"), pool=pl.col("queue").replace_strict(_pools(result))
            )
        )
        spans, self.sizes = result.inventory.spans, {}
        for (pool,), jobs in self.jobs.partition_by("pool", as_dict=True).items():
            served = [result.inventory.partitions_of(queue) for queue in jobs["queue"].unique()]
            nodes = [span.node for span in spans if any(map(span.node.serves, served))]
            cores, gpus = (sum(n.count * getattr(n, name) for n in nodes) for name in ("cores", "gpu_count"))
            self.sizes[pool] = (cores, gpus, _Steps(jobs, "cores"), _Steps(jobs, "gpus"))

    def had_room(self, jobs: pl.DataFrame, times: Floats) -> Floats:
        """Whether each job's partitions had twice its cores, and its GPUs, idle at its time."""
        room = np.zeros(len(jobs))
        for pool, (cores, gpus, held_cores, held_gpus) in self.sizes.items():
            fits = held_cores.at(times) + 2 * floats(jobs["cores"]) <= cores
            room += (
                fits
                & (held_gpus.at(times) + floats(jobs["gpus"]) <= gpus)
                & (jobs["pool"] == pool).to_numpy()
            )
        return room


def _pools(result: Result) -> dict[str, int]:
    """Queues that are linked by nodes in common get one number."""
    queues = result.jobs["queue"].unique().sort().to_list()
    named = {queue: result.inventory.partitions_of(queue) for queue in queues}
    numbers = {names: number for number, names in enumerate(dict.fromkeys(named.values()))}
    for node in {
        (span.node.partitions, span.node.dedicated): span.node for span in result.inventory.spans
    }.values():
        met = {number for names, number in numbers.items() if node.serves(names)}
        numbers = {names: min(met) if number in met else number for names, number in numbers.items()}
    return {queue: numbers[names] for queue, names in named.items()}


class _Steps:
    """How much of a resource some jobs held over time."""

    def __init__(self, jobs: pl.DataFrame, resource: str, start: str = "began", end: str = "ended") -> None:
        amounts = floats(jobs[resource])
        times = np.concatenate([floats(jobs[end]), floats(jobs[start])])
        order = np.argsort(times, kind="stable")
        self._times, self._held = times[order], np.append(0, np.append(-amounts, amounts)[order].cumsum())
        # A log's seconds are rounded, so a job can seem to start just before another ends.
        lasting = np.diff(self._times, append=np.inf) > 2
        self.most = float(self._held[1:][lasting].max(initial=0))

    def at(self, times: Floats) -> Floats:
        return np.asarray(self._held[np.searchsorted(self._times, times, "right")])


def _of_short_waits(result: Result, log: _Recorded) -> Iterator[Advice]:
    for kind in ("user", "account"):
        if ceilings := _ceilings(log, kind):
            yield _limit_advice(result, log, kind, ceilings)
            return
    waited = log.jobs.filter(pl.col("recorded_wait_s") > pl.col("wait_s"))
    weights = floats(waited["recorded_wait_s"] - waited["wait_s"])
    middle = floats(waited["began"]) - weights / 2
    if (log.had_room(waited, middle) * weights).sum() > _ENOUGH * weights.sum():
        config = result.site.slurm
        known = config and config.downtimes and config.reservations
        files = ": add the output of sacctmgr show event and show reservation" * (not known)
        yield Advice(f"Jobs waited while nodes were idle. The nodes may have been down or reserved{files}.")


def _ceilings(log: _Recorded, kind: str) -> list[_Ceiling]:
    """For those who waited mostly while they held all that they ever did, and less than the run gave them."""
    lacking = (pl.col("recorded_wait_s") - pl.col("wait_s")).clip(0).sum()
    suspects = log.jobs.filter(pl.col(kind) != "").group_by(kind).agg(lacking=lacking)
    whole, found, explained = float(suspects["lacking"].sum()), [], 0.0
    for name, seconds in suspects.sort("lacking", kind, descending=[True, False]).head(_SUSPECTS).iter_rows():
        jobs = log.jobs.filter(pl.col(kind) == name)
        waited = jobs.filter(pl.col("recorded_wait_s") > 0)
        weights, shares = floats(waited["recorded_wait_s"]), dict.fromkeys(_NOUNS, 0.0)
        held = {resource: _Steps(jobs, resource) for resource in _NOUNS}
        for part in (0.1, 0.3, 0.5, 0.7, 0.9) if seconds > 0.01 * whole and len(waited) >= _FEWEST else ():
            times = floats(waited["began"]) - part * weights
            room = log.had_room(waited, times) * weights / weights.sum() / 5
            for resource, steps in held.items():
                shares[resource] += room[steps.at(times) + floats(waited[resource]) > steps.most + 1e-6].sum()
        # Of equals, the first.
        resource = max(shares, key=lambda each: round(shares[each], 2))
        if (
            shares[resource] >= _ENOUGH
            and _Steps(jobs, resource, "start_s", "end_s").most > held[resource].most
        ):
            found.append(_Ceiling(name, resource, round(held[resource].most, 3)))
            explained += seconds
    return found if explained >= _MATTERS * whole else []


def _limit_advice(result: Result, log: _Recorded, kind: str, ceilings: list[_Ceiling]) -> Advice:
    told = [
        f"{kind}:{name} never had more than {counted(most, _NOUNS[resource])}"
        for name, resource, most in ceilings[:4]
    ]
    more = f" and {len(ceilings) - 4} more" * (len(ceilings) > 4)
    sentence = f"Jobs of these {kind}s waited while nodes were idle: {', '.join(told)}{more}."
    sentence += f" Add the limits of {'the QOS' if kind == 'user' else 'the accounts'}."
    _, resource, _ = ceilings[0]
    most = max(each.most for each in ceilings if each.resource == resource)
    own = log.jobs.filter(pl.col(kind).is_in([each.name for each in ceilings]))["qos"].unique()
    slurm = result.settings.policy == "slurm"
    # One limit for all will do if nobody whom it would bind ever passed it.
    bound = log.jobs.filter(pl.col("qos").is_in(own.implode())) if slurm else log.jobs
    common = kind == "user" and all(
        _Steps(jobs, resource).most <= most for jobs in bound.partition_by("user")
    )
    if not slurm:
        return Advice(sentence, *(("Try that limit", {f"user_max_{resource}": int(most)}) if common else ()))
    if common and sum(each.resource == resource for each in ceilings) > 1 and "" not in own:
        parameter = "MaxJobsPerUser" if resource == "jobs" else "MaxTRESPerUser"
        changes = {f"qos:{qos}.{parameter}": _TRES[resource] + spelled(most) for qos in own.sort()}
    else:
        changes = {
            f"{kind}:{name}.{'GrpJobs' if resource == 'jobs' else 'GrpTRES'}": _TRES[resource] + spelled(most)
            for name, resource, most in ceilings
        }
    for name, text in changes.items():  # Limits on other resources stay.
        if "=" in text and (key := key_of(name)):
            others = names(configured(result.site.slurm or Slurm(), key))
            changes[name] = ",".join(
                [*(each for each in others if not each.startswith(text.split("=")[0] + "=")), text]
            )
    return Advice(sentence, "Try these limits", changes)


def _of_long_waits(result: Result, log: _Recorded) -> Iterator[Advice]:
    for cores, gpus, held_cores, held_gpus in log.sizes.values():
        for noun, size, steps in (("core", cores, held_cores), ("GPU", gpus, held_gpus)):
            if steps.most > size * 1.01:
                held = counted(round(steps.most), noun)
                yield Advice(
                    f"The log's jobs held {held} at once where the site has {size:,}: it lacks nodes."
                )
                return
    causes = waiting.totals(result)
    if len(causes) and causes["cause"][0] in LIMITS and (found := waiting.bottleneck(result, causes)):
        sentence = f"Jobs wait most for {causes['cause'][0]}, and that limit may be newer than the log."
        yield Advice(sentence, found.what_if, found.settings)
    elif not result.settings.ignore_memory and result.jobs["memory_mb"].max():
        sentence = (
            "Jobs wait longer than in the log. The cluster may not enforce the memory that they ask for."
        )
        yield Advice(sentence, "Try ignoring memory", {"ignore_memory": "yes"})
