"""Reservations, and the events of nodes that were out of service."""

import re
from collections import defaultdict

from msgspec.structs import replace

from scheduler.formats.dates import moment
from scheduler.formats.limits import MAX_LISTED_HOSTS
from scheduler.formats.nodes.listing import some
from scheduler.formats.nodes.statement import Keys
from scheduler.formats.report import Report
from scheduler.model.errors import InputError
from scheduler.model.hostlists import expand
from scheduler.model.limits import within
from scheduler.model.site import Node
from scheduler.model.slurm import notation
from scheduler.model.slurm.config import Downtime, Reservation

_OUT_OF_SERVICE = re.compile(
    r"(?<!power_)(?<!powered_)(?<!powering_)down|drain|drng|fail|maint|boot|inval|not?_respond", re.I
)
_REPEATS = {"hourly", "daily", "weekday", "weekend", "weekly"}
_FORMAT = "run sacctmgr with format=Name,TimeStart,TimeEnd,NodeName,TRES,Flags"


class Periods:
    def __init__(self) -> None:
        # By name and start, with its CPUs if it may have only some of its nodes'.
        self._reservations: dict[tuple[str, float], tuple[Reservation, float | None]] = {}
        self._downtimes: dict[tuple[float, float | None], dict[str, None]] = defaultdict(dict)
        self._listed = 0

    def add_event(self, keys: Keys) -> None:
        if _OUT_OF_SERVICE.search(keys.get("state", "down")):
            start_s, end = moment(keys["timestart"], "TimeStart"), keys["timeend"]
            end_s = None if end.lower() in ("", "unknown", "none") else moment(end, "TimeEnd")
            if _lasts(start_s, end_s):
                event = Downtime(self._hosts(keys["event"]), start_s, end_s)
                self._downtimes[start_s, end_s] |= dict.fromkeys(event.nodes)

    def add_reservation(self, kind: str, keys: Keys) -> None:
        stored = kind == "reservation"  # By the database, which has a row for each time that it was repeated.
        start, end = ("TimeStart", "TimeEnd") if stored else ("StartTime", "EndTime")
        name, nodes = keys[kind], keys.get("nodes", keys.get("nodename"))
        if nodes is None or not keys.keys() >= {start.lower(), end.lower()}:
            advice = _FORMAT if stored else "is the file cut short?"
            raise InputError(f"the reservation {name} lacks its times or nodes; {advice}")
        flags = set(notation.words(keys.get("flags", ""))) - (_REPEATS if stored else set())
        amounts = notation.tres(keys.get("tres", ""), "TRES")
        # A flag in words stands for what is not simulated.
        if keys.get("licenses") or any(each.startswith("license/") for each in amounts):
            flags.add("of licences")
        if keys.get("maxstartdelay"):
            flags.add("with MaxStartDelay")
        if keys.get("groups") and "magnetic" in flags:
            flags ^= {"magnetic", "that draw in the jobs of groups"}
        cpus = amounts.get("cpu") if stored else None
        if "coreids" in keys:  # Some versions show (null) for them.
            cpus = 0 if keys["coreids"] else amounts.get("cpu", 0)
        who = notation.names(keys.get("users", "")), notation.names(keys.get("accounts", ""))
        start_s, end_s = moment(keys[start.lower()], start), moment(keys[end.lower()], end)
        if _lasts(start_s, end_s) and not (stored and (name, start_s) in self._reservations):
            self._reservations[name, start_s] = (
                Reservation(name, start_s, end_s, self._hosts(nodes), tuple(sorted(flags)), *who),
                cpus,
            )

    def _hosts(self, text: str) -> tuple[str, ...]:
        hosts = () if notation.is_unset(text) else expand(text)
        self._listed += len(hosts)
        within("the number of listed hosts", self._listed, 0, MAX_LISTED_HOSTS)
        return hosts

    def on(self, nodes: list[Node], report: Report) -> tuple[tuple[Reservation, ...], tuple[Downtime, ...]]:
        cores = {node.name: node.cores for node in nodes}
        named = {name for names in self._downtimes.values() for name in names}
        named.update(name for reservation, _ in self._reservations.values() for name in reservation.nodes)
        if unknown := sorted(named - cores.keys()):
            report.note(f"Reservations or events name nodes that the site does not have: {some(unknown)}")
        reservations = (
            each
            if cpus is None or cpus >= sum(cores.get(name, 0) for name in each.nodes)
            else replace(each, nodes=(), flags=("of part of a node",))
            for each, cpus in sorted(self._reservations.values(), key=lambda pair: pair[0].start_s)
        )
        downtimes = (Downtime(tuple(names), *times) for times, names in self._downtimes.items())
        return tuple(reservations), tuple(downtimes)


def _lasts(start_s: float, end_s: float | None) -> bool:
    """Slurm records an event of no length for each node when it starts."""
    return end_s is None or end_s > start_s
