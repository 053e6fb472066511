"""What the statements of Slurm's files say about scheduling."""

import re
from collections import defaultdict

from scheduler.formats.nodes.listing import some
from scheduler.formats.nodes.slurm_periods import Periods
from scheduler.formats.nodes.slurm_usage import Associations, Usage
from scheduler.formats.nodes.statement import Keys, Statement
from scheduler.formats.report import Report
from scheduler.formats.source import Document, base_name
from scheduler.model.errors import InputError
from scheduler.model.site import Node
from scheduler.model.slurm import notation
from scheduler.model.slurm.changes import ENFORCE, listed
from scheduler.model.slurm.config import ROOT, Association, Slurm, Values
from scheduler.model.slurm.parameters import SCHEDULER, TWIN, Scope, find, value
from scheduler.model.slurm.unsimulated import kept
from scheduler.model.units import EITHER_MARK, parse_number, parse_whole

_DEFAULT_MEMORY = ("defmempercpu", "defmempernode")


def of_one_cluster(statements: list[Statement], report: Report) -> list[Statement]:
    """Several clusters may share a database, and sacctmgr then lists them all."""
    names = [each.keys["clustername"] for each in statements if each.keys.get("clustername")]
    own = names[-1].lower() if names else ""
    clusters: dict[Document, set[str]] = defaultdict(set)
    for each in statements:
        if cluster := _cluster_of(each):
            clusters[each.document].add(cluster)
    others: dict[Document, set[str]] = {}
    for document, named in clusters.items():
        # In fixed columns, a long name is cut.
        rest = {name for name in named if name != own and not (name[-1] == "+" and own.startswith(name[:-1]))}
        file, listing = base_name(document.name), some(sorted(rest))
        if rest == named and len(named) > 1:
            raise InputError(
                f"it lists several clusters ({listing}), and no ClusterName chooses one of them; "
                "run sacctmgr with cluster=NAME",
                file=document.name,
            )
        if rest and rest != named:
            others[document] = rest
            report.note(f"What {file} lists of other clusters ({listing}) was left out")
        elif rest and own:
            report.note(f"{file} is of the cluster {listing}, not of {own}, and was used all the same")
    return [each for each in statements if _cluster_of(each) not in others.get(each.document, ())]


def _cluster_of(statement: Statement) -> str:
    """All clusters share the QOS."""
    listed_by_cluster = statement.kind in ("association", "usage", "reservation", "event")
    return statement.keys.get("cluster", "").lower() * listed_by_cluster


class ConfigBuilder:
    def __init__(self, report: Report) -> None:
        self._report = report
        self._settings: dict[str, Values] = {}  # What each key gives, so that a later line replaces it.
        self._version = ""
        self._defaults: Keys = {}
        self._partitions: dict[str, Values] = {}
        self._qos: dict[str, Values] = {}
        self._associations: Associations = {}
        self._default_accounts: dict[str, str] = {}
        self._usage = Usage(report)
        self._periods = Periods()

    def add(self, statement: Statement) -> None:
        kind, keys, line = statement.kind, statement.keys, statement.line
        if kind == "setting":
            self._add_settings(_spelled_out(keys), line)
        elif kind == "partitionname":
            self._add_partition(keys[kind], _spelled_out(keys), line)
        elif kind == "qosname":
            self._qos[keys[kind]] = self._qos.get(keys[kind], {}) | _values("qos", _of_qos(keys))
        elif kind in ("association", "usage"):
            self._add_association(statement)
        elif kind in ("reservationname", "reservation"):
            self._periods.add_reservation(kind, keys)
        elif kind == "event":
            self._periods.add_event(keys)

    def _leniently(self, scope: Scope, name: str, text: str, line: int | None) -> Values:
        """slurm.conf also describes the site to other policies, so no setting is a reason to refuse it."""
        try:
            return _values(scope, {name: text})
        except InputError as error:
            parameter = find(scope, name)
            if not (parameter and parameter.choices and "/" in text):  # Else another plug-in.
                self._report.note(f"{error.cause}. It has its default instead", line)
            return {f"{parameter.name if parameter else name}={text}": "yes"}

    def _add_settings(self, keys: Keys, line: int | None) -> None:
        self._version = keys.get("slurm_version", self._version)
        for name, text in keys.items():
            if name == "schedulerparameters":
                self._settings[name] = self._of_scheduler(text, line)
            elif find("cluster", name) not in (*SCHEDULER, *TWIN):
                self._settings[name] = self._leniently("cluster", name, text, line)
            else:
                self._report.note(f"{name} is no key of slurm.conf, and was ignored", line)

    def _of_scheduler(self, parameters: str, line: int | None) -> Values:
        found: Values = {}
        for name, text in listed(parameters).items():
            if not (parameter := find("cluster", name)):
                found[name] = text
            elif parameter not in SCHEDULER:
                found[f"SchedulerParameters={name}"] = "yes"
            else:
                try:
                    found |= _values("cluster", {name: text})
                except InputError as error:
                    self._report.note(f"{error.cause}, so it has its default, as in Slurm", line)
        return found

    def _add_partition(self, name: str, keys: Keys, line: int | None) -> None:
        if not keys.keys().isdisjoint(_DEFAULT_MEMORY):  # Either replaces both of DEFAULT's.
            keys = dict.fromkeys(_DEFAULT_MEMORY, "") | keys
        if name.upper() == "DEFAULT":
            self._defaults |= keys
            return
        own: Values = {}
        for key, text in (self._defaults | keys).items():
            if key != "nodes" and (key != "minnodes" or text not in ("0", "1")):
                own |= self._leniently("partition", key, text, line)
        if "Default" in own:  # The last one is.
            for other in self._partitions.values():
                other.pop("Default", None)
        self._partitions[name] = own

    def _add_association(self, statement: Statement) -> None:
        kind, keys = statement.kind, statement.keys
        account, user = keys[kind], keys.get("user", "")
        parent = "" if user or account == ROOT else keys.get("parent") or ROOT
        whose = (account, user, parent, keys.get("partition", ""))
        if kind == "usage":
            shares = _values("account", {"fairshare": keys.get("rawshares", "")})
            text = keys["rawusage"] or "0"
            usage = (parse_whole if EITHER_MARK.fullmatch(text) else parse_number)(text, "RawUsage")
            self._usage.add(Association(*whose, shares, usage), statement)
            return
        if (key := (account, user, whose[3])) in self._associations:
            self._report.note(
                "Of an association that is listed more than once, the last entry was used", statement.line
            )
        self._associations[key] = Association(*whose, _values("account", keys))
        if user and "defaultaccount" in keys:
            self._default_accounts[user] = keys["defaultaccount"]

    def config(self, nodes: list[Node]) -> Slurm | None:
        """None if the files only list nodes."""
        settings = {name: text for values in self._settings.values() for name, text in values.items()}
        # A user's first association is that of the default account.
        associations = sorted(
            self._usage.joined(self._associations).values(),
            key=lambda each: self._default_accounts.get(each.user, each.account) != each.account,
        )
        if (self._qos or associations) and not self._settings:
            settings[ENFORCE] = "limits"
            self._report.note("With no slurm.conf or scontrol show config, limits are taken to be enforced")
        usual, defined = value("cluster", settings, "PreemptMode"), {name.lower(): name for name in self._qos}
        for own in self._partitions.values():
            # scontrol shows the cluster's for a partition that has none of its own.
            if value("partition", own, "PreemptMode") == usual:
                own.pop("PreemptMode", None)
            if "QOS" in own:
                own["QOS"] = defined.get(own["QOS"].lower(), own["QOS"])
        if unknown := {own["QOS"] for own in self._partitions.values() if "QOS" in own} - self._qos.keys():
            self._report.note(
                f"The limits of the partitions' QOS ({some(sorted(unknown))}) are not known; "
                "for the policy slurm, add the output of sacctmgr -P show qos"
            )
        periods = self._periods.on(nodes, self._report)
        config = Slurm(settings, self._partitions, self._qos, tuple(associations), *periods, self._version)
        return None if config == Slurm() else config


def _values(scope: Scope, keys: Keys) -> Values:
    found: Values = {}
    for name, text in filter(None, (kept(scope, *pair) for pair in keys.items())):
        usual = find(scope, name) and value(scope, {name: text}, name) == value(scope, {}, name)
        # Only that they are given tells these from an unset value, which is inherited.
        if not usual or scope in ("cluster", "account"):
            found[name] = text
    return found


def _spelled_out(keys: Keys) -> Keys:
    """Under one name each, so that a later value replaces an earlier one however the two are written."""
    found = dict.fromkeys(
        ("prioritytier", "priorityjobfactor") * ("priority" in keys), keys.get("priority", "")
    )
    for name, text in keys.items():
        if name == "jobdefaults":  # As scontrol shows DefCpuPerGPU and DefMemPerGPU.
            found |= listed(text)
        else:
            found["oversubscribe" if name == "shared" else name] = text
    return found


def _of_qos(keys: Keys) -> Keys:
    """As sacctmgr takes them: GraceTime may be seconds, and an item of a list may be marked as added."""
    found = {name: re.sub(r"(?<![^,])\+", "", text) for name, text in keys.items()}
    if re.fullmatch(r"\d{1,9}", grace := found.get("gracetime", "")):
        found["gracetime"] = notation.clock(int(grace))
    return found
