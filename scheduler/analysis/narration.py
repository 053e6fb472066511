"""What happened at one instant of a run, in sentences. Each rests on rows that the engine recorded."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from scheduler.analysis.playback import SECOND, Moment, Playback, Reservation, ticks
from scheduler.energy.ranges import Ints
from scheduler.model import units
from scheduler.model.causes import TITLES
from scheduler.model.result import Result
from scheduler.model.site import DOWN, ON

MOST_OF_A_KIND = 6
# A cause's title tells of a wait that is over.
_PRESENT = {" was ": " is ", " were ": " are ", "would have delayed": "would delay", " had ": " has "}
_PRESENT |= {"would have passed": "would pass", " gave ": " gives ", " it is promised": " it was promised"}


class Sentence(NamedTuple):
    kind: str  # end, arrival, start, backfill, reservation or node
    text: str


def job_name(result: Result, job: int) -> str:
    """A bare number would not read as a job."""
    name: str = result.jobs["job_id"][int(job)]
    return f"job {name}" if name[:1].isdigit() else name


def why(result: Result, moment: Moment, job: int) -> str:
    """Why a job is waiting, as a clause; empty if that was not recorded."""
    cause, by = moment.cause(job)
    if moment.has_run(job):
        return "it has been taken off its nodes"
    if cause == "delay" and by is not None:
        return f"it would delay {job_name(result, by)}'s reservation"
    title = TITLES.get(cause, "")
    for past, present in _PRESENT.items():
        title = title.replace(past, present)
    return title[:1].lower() + title[1:]


class Narrator:
    def __init__(self, result: Result, playback: Playback, time: int, clock: Callable[[float], str]) -> None:
        self._result, self._playback, self._time, self._clock = result, playback, time, clock
        self._before, self.moment = Moment(playback, time - 1), Moment(playback, time)

    def sentences(self) -> list[Sentence]:
        """In the order of an instant's steps: what ends, what arrives, and then what the policy decides."""
        playback, time, held = self._playback, self._time, self._playback.held
        ended = [held.table.row(row, named=True) for row in np.flatnonzero(playback.ends == time).tolist()]
        runs = [row for row in ended if row["kind"] == "run"]
        begun = [int(held.owners[row]) for row in held.at(time)]
        starts = [job for job in dict.fromkeys(begun) if self._takes_nodes(job, runs)]
        arrived = np.intersect1d(np.flatnonzero(playback.submits == time), self.moment.waiting).tolist()
        planned = np.intersect1d(playback.plans.owners[playback.plans.at(time)], self.moment.waiting)
        reserved = self.moment.reserved(planned).tolist()
        # Slurm plans its slots anew in each pass, and only as far as it needs them, so none is taken back.
        lost = [] if self._result.settings.policy == "slurm" else np.setdiff1d(planned, reserved).tolist()
        moved = [
            job
            for job in reserved + lost
            if self._start_of(self._before, job) != self._start_of(self.moment, job)
        ]
        return [
            *_some([row for row in runs if row["start_s"] < row["end_s"]], self._end, "end", "run", "ended"),
            *_some([row for row in ended if self._frees(row)], self._freed, "end", "job", "left their nodes"),
            *_some(arrived, self._arrival, "arrival", "job", "arrived to wait"),
            *_some(
                np.flatnonzero(playback.drops == time).tolist(), self._drop, "end", "job", "left the queue"
            ),
            *_some(starts, self._start, "start", "job", "started"),
            *_some([row for row in runs if row["start_s"] == row["end_s"]], self._end, "end", "run", "ended"),
            *_some(moved, self._reservation, "reservation", "reservation", "changed"),
            *self._nodes(),
        ]

    def _takes_nodes(self, job: int, ended_runs: list[dict[str, Any]]) -> bool:
        """Not if it only goes on to its next step on the same nodes."""
        if job not in self._before.running:
            return True
        again = any(row["job"] == job and row["outcome"] in ("requeued", "suspended") for row in ended_runs)
        kind, was = self.moment.segment(job)["kind"], self._before.segment(job)["kind"]
        return kind in ("run", "resume") and (again or was == "suspend")

    def _frees(self, segment: dict[str, Any]) -> bool:
        return bool(segment["kind"] in ("suspend", "shutdown") and segment["start_s"] < segment["end_s"])

    @staticmethod
    def _start_of(moment: Moment, job: int) -> int | None:
        plan = moment.plan(job)
        return plan.start if plan and job in moment.waiting else None

    def _name(self, job: int) -> str:
        return job_name(self._result, job)

    def _at(self, time: int) -> str:
        return self._clock(time / SECOND)

    def _end(self, run: dict[str, Any]) -> str:
        name, outcome = self._name(run["job"]), run["outcome"]
        if outcome == "killed":
            return f"{name} is killed: {self._result.jobs['reason'][run['job']]}."
        if outcome != "done":
            return f"{name} is {outcome}."
        early = run["unused_s"] or 0
        return f"{name} ends, {units.duration(early)} before its limit." if early else f"{name} ends."

    def _freed(self, segment: dict[str, Any]) -> str:
        done = "has been saved" if segment["kind"] == "suspend" else "has shut down"
        return f"{self._name(segment['job'])} {done}, and leaves its nodes."

    def _arrival(self, job: int) -> str:
        reason = why(self._result, self.moment, job)
        return f"{self._name(job)} arrives and waits{': ' * bool(reason)}{reason}."

    def _drop(self, job: int) -> str:
        state, reason = self._result.jobs.select("state", "reason").row(job)
        return f"{self._name(job)} is {state}: {reason}."

    def _start(self, job: int) -> Sentence:
        name, moment = self._name(job), self.moment
        if self._before.has_run(job):
            return Sentence("start", f"{name} runs again.")
        waited = self._time - int(self._playback.submits[job])
        opening = f"{name} starts now" if waited else f"{name} arrives and starts now"
        if len(passed := moment.in_order(moment.passed(job))):
            return Sentence("backfill", opening + self._passing(job, passed))
        after = f", after a wait of {units.duration(waited / SECOND)}" if waited else ""
        promised = self._start_of(self._before, job)
        if promised is None or promised < self._time:
            return Sentence("start", f"{opening}{after}.")
        if promised == self._time:
            return Sentence("start", f"{opening}{after}: the time of its reservation has come.")
        early = units.duration((promised - self._time) / SECOND)
        return Sentence("start", f"{opening}{after}, and {early} before its reservation.")

    def _passing(self, job: int, passed: Ints) -> str:
        reserved, own = self.moment.reserved(passed), self.moment.plan(job)
        theirs = self.moment.plan(reserved[0]) if len(reserved) else None
        if theirs is None or own is None or (own.end > theirs.start and self._overrides(job, theirs)):
            reason = why(self._result, self.moment, passed[0])
            return f", ahead of {self._name(passed[0])}, which waits on{': ' * bool(reason)}{reason}."
        slot = f"{self._name(reserved[0])}'s reservation at {self._at(theirs.start)}"
        if own.end <= theirs.start:
            return f": it ends before {slot}." if own.end < theirs.start else f": it ends in time for {slot}."
        return f": it may run past {slot}, but leaves enough for that."

    def _overrides(self, job: int, slot: Reservation) -> bool:
        """Slurm's slots are of whole nodes, and bind only the pass that gave them."""
        if self._result.settings.policy != "slurm":
            return False
        holds = self._result.schedule.holds.filter(segment=self.moment.segment(job)["segment"])
        own = holds.select("first_node", "end_node").rows()
        return any(first < high and low < end for first, end in own for low, high in slot.nodes)

    def _reservation(self, job: int) -> str:
        name, old, new = self._name(job), self._start_of(self._before, job), self._start_of(self.moment, job)
        if new is None:
            return f"{name} loses its reservation."
        if old is None:
            return f"{name} gets a reservation, to start at {self._at(new)}."
        way = "up" if new < old else "back"
        return f"{name}'s reservation moves {way} from {self._at(old)} to {self._at(new)}."

    def _nodes(self) -> Iterator[Sentence]:
        schedule, names = self._result.schedule, self._result.inventory.names
        spells = schedule.node_states
        begun = spells.filter(ticks(spells["start_s"]) == self._time).unique("node", keep="last")
        going = spells.filter(
            (ticks(spells["start_s"]) <= self._time) & (ticks(spells["end_s"]) > self._time)
        )
        back = spells.filter(ticks(spells["end_s"]) == self._time).join(going, "node", how="anti")
        back = back.unique("node").with_columns(state=pl.lit(ON), target=pl.lit(None, pl.String))
        changed = pl.concat([begun.join(back, "node", how="anti"), back]).sort("node")
        for (state, target), rows in changed.group_by("state", "target", maintain_order=True):
            nodes, one = [names[node] for node in rows["node"]], len(rows) == 1
            who = ", ".join(nodes[:4]) + (f" and {len(nodes) - 4:,} more" if len(nodes) > 4 else "")
            if target is None:
                what = f"{'is' if one else 'are'} {'down' if state == DOWN else str(state).lower()}"
            else:
                what = f"{'begins' if one else 'begin'} to {'wake' if target == ON else 'power down'}"
            yield Sentence("node", f"{who} {what}.")
        fired = schedule.records.filter(ticks(schedule.records["time_s"]) == self._time).rows()
        yield from _some(fired, lambda row: f"On {names[row[1]]}: {row[2]}.", "node", "record", "followed")


def _some(
    things: Sequence[Any], tell: Callable[[Any], str | Sentence], kind: str, noun: str, verb: str
) -> list[Sentence]:
    """An array of a thousand jobs gets a few sentences, and a count."""
    shown = things if len(things) <= MOST_OF_A_KIND + 1 else things[:MOST_OF_A_KIND]
    told = [each if isinstance(each, Sentence) else Sentence(kind, each) for each in map(tell, shown)]
    if len(things) > len(shown):
        told.append(Sentence(kind, f"{len(things) - len(shown):,} more {noun}s {verb}."))
    return [Sentence(kind, "J" + text[1:] if text.startswith("job ") else text) for kind, text in told]
