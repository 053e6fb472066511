"""When reservations and downtimes close nodes, on a workload's clock."""

from math import ceil, floor
from typing import NamedTuple

from scheduler.model.scenario import Scenario
from scheduler.model.slurm.config import Reservation, Slurm
from scheduler.model.slurm.options import options_of
from scheduler.model.workload import Job

_DAY_S = 86_400
_PERIODS = {"hourly": 3600, "daily": _DAY_S, "weekday": _DAY_S, "weekend": _DAY_S, "weekly": 7 * _DAY_S}
_BEYOND_S = 366 * _DAY_S  # For how long after the workload a reservation goes on repeating.
_MOST_WINDOWS = 100_000


class Closure(NamedTuple):
    nodes: list[tuple[int, int]]
    windows: list[tuple[float, float]]  # In order.
    reservation: Reservation | None  # Else the nodes are down, which nobody knows beforehand.

    @property
    def repeats(self) -> bool:
        return self.reservation is not None and bool(_PERIODS.keys() & self.reservation.flags)


def closures_of(scenario: Scenario) -> list[Closure]:
    """Those that touch the site after the workload begins. One without dates meets none."""
    config, epoch_s, jobs = scenario.site.slurm or Slurm(), scenario.workload.epoch_s, scenario.workload.jobs
    if epoch_s is None or not jobs or not (config.reservations or config.downtimes):
        return []
    last_s = epoch_s + max(job.submit_s + job.work_s for job in jobs)
    listed = [(each.nodes, _windows(each, epoch_s, last_s + _BEYOND_S), each) for each in config.reservations]
    down = [(each.nodes, [(each.start_s, each.end_s or last_s)], None) for each in config.downtimes]
    found = []
    for names, windows, reservation in (*listed, *down):
        nodes = [span for name in names for span in scenario.inventory.named(name)]
        own = [(start - epoch_s, end - epoch_s) for start, end in windows if end > max(start, epoch_s)]
        if nodes and own:
            found.append(Closure(nodes, own, reservation))
    return found


def _windows(reservation: Reservation, first_s: float, last_s: float) -> list[tuple[float, float]]:
    """Slurm shows only the next time of one that repeats, so it is taken to have repeated before that too."""
    start, end, flags = reservation.start_s, reservation.end_s, reservation.flags
    period = next((_PERIODS[flag] for flag in flags if flag in _PERIODS), 0)
    if not period:
        return [(start, end)]
    turns = range(floor((first_s - end) / period), ceil((last_s - start) / period))[:_MOST_WINDOWS]
    days = range(5) if "weekday" in flags else range(5, 7) if "weekend" in flags else range(7)
    opening = (start + turn * period for turn in turns)
    # Unix time began on a Thursday.
    return [(time, time + min(end - start, period)) for time in opening if (time // _DAY_S + 3) % 7 in days]


def is_welcome(job: Job, reservation: Reservation) -> bool:
    """It asks for the reservation, or a magnetic one draws it in."""
    if reservation.name in options_of(job.options).reservations:
        return True
    lists = ((reservation.users, job.user), (reservation.accounts, job.account))
    return "magnetic" in reservation.flags and all(_admits(names, own) for names, own in lists if names)


def _admits(names: tuple[str, ...], name: str) -> bool:
    return f"-{name}" not in names if names[0].startswith("-") else name in names
