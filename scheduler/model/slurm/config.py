"""What a site's Slurm files say besides its nodes, in Slurm's text, under the names in `parameters`."""

from typing import Any

from scheduler.model.base import Record
from scheduler.model.errors import InputError
from scheduler.model.limits import MAX_SECONDS, within
from scheduler.model.slurm.parameters import Scope, find, value

ROOT = "root"
Values = dict[str, str]
_DEEPEST = 64


def _check(scope: Scope, settings: Values) -> None:
    for name in settings:
        if parameter := find(scope, name):
            if parameter.name != name:
                raise InputError(f"{name} must be written {parameter.name}", field=name)
            value(scope, settings, name)


class Association(Record, frozen=True):
    """An account, or a user in one."""

    account: str
    user: str = ""
    parent: str = ""  # Of an account. Empty is the root.
    partition: str = ""  # Of a user, if it holds only there.
    settings: Values = {}
    usage: float = 0  # Billing times seconds, before the first job.

    def __post_init__(self) -> None:
        within("usage", self.usage, 0, 2.0**70)
        _check("account", self.settings)

    def get(self, name: str) -> Any:
        return value("account", self.settings, name)


class Reservation(Record, frozen=True):
    """Times are Unix times."""

    name: str
    start_s: float
    end_s: float
    nodes: tuple[str, ...]
    flags: tuple[str, ...] = ()  # In lower case.
    users: tuple[str, ...] = ()
    accounts: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        within("start_s", self.start_s, 0, MAX_SECONDS)
        within("end_s", self.end_s, self.start_s, MAX_SECONDS)


class Downtime(Record, frozen=True):
    """Nodes that were down or drained, between Unix times. One with no end had not ended."""

    nodes: tuple[str, ...]
    start_s: float
    end_s: float | None = None

    def __post_init__(self) -> None:
        within("start_s", self.start_s, 0, MAX_SECONDS)
        within("end_s", self.end_s, self.start_s, MAX_SECONDS)


class Slurm(Record, frozen=True):
    """A name that `parameters` lacks is kept if it bears on scheduling, to be reported as not simulated."""

    settings: Values = {}
    partitions: dict[str, Values] = {}  # Their nodes are the site's to say.
    qos: dict[str, Values] = {}
    associations: tuple[Association, ...] = ()
    reservations: tuple[Reservation, ...] = ()
    downtimes: tuple[Downtime, ...] = ()
    version: str = ""

    def __post_init__(self) -> None:
        _check("cluster", self.settings)
        for settings in self.partitions.values():
            _check("partition", settings)
        for settings in self.qos.values():
            _check("qos", settings)
        parents = {each.account: each.parent for each in self.associations if not each.user}
        for account in parents:
            above = account
            for _ in range(_DEEPEST):
                above = "" if above == ROOT else parents.get(above, "")
                if not above:
                    break
            else:
                raise InputError(f"the account {account} lies below itself, or more than {_DEEPEST} deep")

    def get(self, name: str) -> Any:
        return value("cluster", self.settings, name)

    def of_partition(self, partition: str, name: str) -> Any:
        return value("partition", self.partitions.get(partition, {}), name)

    def of_qos(self, qos: str, name: str) -> Any:
        return value("qos", self.qos.get(qos, {}), name)

    @property
    def enforces_limits(self) -> bool:
        return bool(self.get("AccountingStorageEnforce") & {"limits", "safe", "all"})

    @property
    def counts_memory(self) -> bool:
        options = self.get("SelectTypeParameters")
        kinds = options & {"cr_core", "cr_cpu", "cr_socket", "cr_board"}
        return any("memory" in option for option in options) or not kinds
