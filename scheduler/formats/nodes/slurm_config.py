"""What the statements of Slurm's files say about scheduling."""

import re
from collections import defaultdict

from msgspec.structs import replace

from scheduler.formats.dates import moment
from scheduler.formats.nodes.listing import some
from scheduler.formats.nodes.statement import Keys, Statement
from scheduler.formats.report import Report
from scheduler.model.errors import InputError
from scheduler.model.hostlists import expand
from scheduler.model.site import Node
from scheduler.model.slurm import notation
from scheduler.model.slurm.changes import ENFORCE, listed
from scheduler.model.slurm.config import ROOT, Association, Downtime, Reservation, Slurm, Values
from scheduler.model.slurm.parameters import SCHEDULER, TWIN, Scope, find, value
from scheduler.model.slurm.unsimulated import kept
from scheduler.model.units import parse_number

_OUT_OF_SERVICE = re.compile(r"(?<!power_)(?<!powered_)down|drain|drng|fail|maint|boot|inval", re.I)
_REPEATS = ("hourly", "daily", "weekday", "weekend", "weekly")


class ConfigBuilder:
    def __init__(self, report: Report) -> None:
        self._report = report
        self._settings: Values = {}
        self._scheduler: Values = {}
        self._version = ""
        self._has_settings = False
        self._partitions: dict[str, Values] = {}
        self._qos: dict[str, Values] = {}
        self._associations: dict[tuple[str, str, str], Association] = {}
        self._usage: list[Association] = []
        self._reservations: list[tuple[Reservation, float]] = []  # With its CPUs, if they are given.
        self._downtimes: dict[tuple[float, float | None], list[str]] = defaultdict(list)

    def add(self, statement: Statement) -> None:
        kind, keys, line = statement.kind, statement.keys, statement.line
        if kind == "setting":
            self._add_settings(keys, line)
        elif kind == "partitionname":
            both = dict.fromkeys(("prioritytier", "priorityjobfactor"), keys.get("priority", ""))
            self._partitions[keys[kind]] = self._values("partition", both | keys | {"nodes": ""}, line)
        elif kind == "qosname":
            self._qos[keys[kind]] = self._qos.get(keys[kind], {}) | self._values("qos", keys, line)
        elif kind in ("association", "usage"):
            self._add_association(kind, keys, line)
        elif kind in ("reservationname", "reservation"):
            self._add_reservation(kind, keys, line)
        elif kind == "event" and _OUT_OF_SERVICE.search(keys.get("state", "down")):
            start_s, end = moment(keys["timestart"], "TimeStart"), keys["timeend"]
            end_s = None if end.lower() in ("", "unknown", "none") else moment(end, "TimeEnd")
            if end_s is None or end_s > start_s:
                self._downtimes[start_s, end_s] += expand(keys[kind])

    def _values(self, scope: Scope, keys: Keys, line: int | None) -> Values:
        found: Values = {}
        for name, text in filter(None, (kept(scope, *pair) for pair in keys.items())):
            parameter = find(scope, name)
            try:
                usual = parameter and value(scope, {name: text}, name) == value(scope, {}, name)
            except InputError:
                if not (parameter and parameter.choices and "/" in text):
                    raise
                name, text, usual = f"{name}={text}", "yes", False  # A plug-in that is not simulated.
            # Only that they are given tells these from an unset value, which is inherited.
            if not usual or scope in ("cluster", "account"):
                found[name] = text
        return found

    def _add_settings(self, keys: Keys, line: int | None) -> None:
        self._has_settings = True
        self._version = keys.get("slurm_version", self._version)
        own = {name: text for name, text in keys.items() if find("cluster", name) not in (*SCHEDULER, *TWIN)}
        self._settings |= self._values("cluster", own, line)
        if "schedulerparameters" in keys:
            self._scheduler = {}
            for name, text in listed(keys["schedulerparameters"]).items():
                try:
                    known = find("cluster", name) in SCHEDULER
                    self._scheduler |= self._values("cluster", {name: text}, line) if known else {name: text}
                except InputError as error:
                    self._report.note(f"{error.cause}, so it has its default, as in Slurm", line)

    def _add_association(self, kind: str, keys: Keys, line: int | None) -> None:
        user = keys.get("user", "")
        whose = (keys[kind], user, "" if user else keys.get("parent", ""), keys.get("partition", ""))
        if kind == "usage":
            shares = self._values("account", {"fairshare": keys.get("rawshares", "")}, line)
            self._usage.append(Association(*whose, shares, parse_number(keys["rawusage"] or "0", "RawUsage")))
            return
        key = keys[kind], user, whose[3]
        if key in self._associations:
            self._report.note(
                "Of an association that is listed more than once, the last entry was used", line
            )
        self._associations[key] = Association(*whose, self._values("account", keys, line))

    def _add_reservation(self, kind: str, keys: Keys, line: int | None) -> None:
        start, end = ("starttime", "endtime") if kind == "reservationname" else ("timestart", "timeend")
        nodes = keys.get("nodes", keys.get("nodename"))
        if nodes is None or not keys.keys() >= {start, end}:
            advice = (
                "give sacctmgr format=Name,TimeStart,TimeEnd,NodeName,TRES,Flags"
                if kind == "reservation"
                else ""
            )
            raise InputError(
                f"the reservation {keys[kind]} lacks its times or nodes; {advice or 'is it cut short?'}"
            )
        flags = sorted(notation.words(keys.get("flags", "")))
        if kind == "reservation":  # The database has a row for each time that one was repeated.
            flags = [flag for flag in flags if flag not in _REPEATS]
        who = notation.names(keys.get("users", "")), notation.names(keys.get("accounts", ""))
        start_s, end_s = moment(keys[start], start), moment(keys[end], end)
        cpus = (
            0 if "coreids" in keys else notation.tres(keys.get("tres", ""), "TRES").get("cpu", float("inf"))
        )
        if end_s > start_s:
            self._reservations.append(
                (Reservation(keys[kind], start_s, end_s, expand(nodes), tuple(flags), *who), cpus)
            )

    def config(self, nodes: list[Node]) -> Slurm | None:
        """None if the files only list nodes."""
        settings, associations = self._settings | self._scheduler, self._with_usage()
        if (self._qos or associations) and not self._has_settings:
            settings[ENFORCE] = "limits"
            self._report.note("With no slurm.conf or scontrol show config, limits are taken to be enforced")
        usual = value("cluster", settings, "PreemptMode")
        for (
            own
        ) in self._partitions.values():  # scontrol shows the cluster's for one that has none of its own.
            if value("partition", own, "PreemptMode") == usual:
                del own["PreemptMode"]
        cores = {node.name: node.cores for node in nodes}
        named = [name for names in self._downtimes.values() for name in names]
        named += [name for reservation, _ in self._reservations for name in reservation.nodes]
        if unknown := sorted(set(named) - cores.keys()):
            self._report.note(
                f"Reservations or events name nodes that the site does not have: {some(unknown)}"
            )
        config = Slurm(
            settings,
            self._partitions,
            self._qos,
            associations,
            tuple(
                each
                if cpus >= sum(cores.get(name, 0) for name in each.nodes)
                else replace(each, nodes=(), flags=("of part of a node",))
                for each, cpus in sorted(self._reservations, key=lambda pair: pair[0].start_s)
            ),
            tuple(Downtime(tuple(names), *times) for times, names in self._downtimes.items()),
            self._version,
        )
        return None if config == Slurm() else config

    def _with_usage(self) -> tuple[Association, ...]:
        """Without a dump, sshare gives the tree and the shares too."""
        found = dict(self._associations)
        for each in self._usage:
            key = each.account, each.user, each.partition
            if each.user and key in found:
                found[key] = replace(found[key], usage=found[key].usage + each.usage)
            elif key not in found and key != (ROOT, "", ""):
                found[key] = replace(each, usage=each.usage * bool(each.user))
        return tuple(found.values())
