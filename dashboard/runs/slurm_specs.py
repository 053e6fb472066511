"""Slurm's parameters as settings of the run form, and the lines that make a run's changes real."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress

from dashboard.library import store
from dashboard.records import Damaged
from dashboard.runs.models import Run
from dashboard.runs.spec import Spec
from scheduler.model.errors import InputError
from scheduler.model.hostlists import compressed
from scheduler.model.inventory import Inventory
from scheduler.model.site import Site
from scheduler.model.slurm import changes, notation, parameters
from scheduler.model.slurm.changes import Key
from scheduler.model.slurm.config import ROOT, Slurm
from scheduler.model.slurm.parameters import PARAMETERS, Scope
from scheduler.model.workload import Workload

SCOPED = "Slurm: limits, shares and partitions"
MOST_SHOWN = 120  # Of the settings of partitions, QOS and accounts. Any other can be added.
MOST_ACCOUNTS = 12
_SECTIONS = {
    "Slurm: priority": parameters.PRIORITY,
    "Slurm: main and backfill schedulers": parameters.SCHEDULER,
    "Slurm: nodes, preemption and the twin": (*parameters.GENERAL, *parameters.TWIN),
}
_LISTS = (notation.tres, notation.weights, notation.words, notation.names)
_USUAL: dict[Scope, tuple[str, ...]] = {
    "partition": ("MaxTime", "PriorityTier"),
    "qos": ("Priority", "MaxTRESPerUser", "MaxJobsPerUser"),
    "account": ("Fairshare",),
}


def spec_of(key: Key, section: str = SCOPED) -> Spec:
    parameter = key.parameter
    title = f"{key.scope}:{key.name} " * bool(key.name) + parameter.name
    listed = parameter.read in _LISTS or parameter.name == "Nodes"
    about = parameter.about + " A bare number is minutes." * (parameter.read is notation.time)
    return Spec(
        str(key), section, title, about, "", parameter.choices, "" if listed else None, parameter.default
    )


def of_cluster() -> tuple[Spec, ...]:
    return tuple(spec_of(Key("cluster", "", each), title) for title, own in _SECTIONS.items() for each in own)


def named(names: Iterable[str]) -> tuple[Spec, ...]:
    """Of those that are settings of a partition, QOS, account or user."""
    keys = []
    for name in names:
        with suppress(InputError):
            keys.append(changes.key_of(name))
    return tuple(spec_of(key) for key in dict.fromkeys(keys) if key and key.name)


def owners(workload: Workload, site: Site) -> dict[Scope, list[str]]:
    """The partitions, QOS, accounts and users, those with the most jobs first."""
    config, jobs = site.slurm or Slurm(), workload.jobs[:: 1 + len(workload.jobs) // 50_000]

    def busiest(field: str, others: Iterable[str]) -> list[str]:
        counts = Counter(getattr(job, field) for job in jobs)
        return [name for name in dict.fromkeys([*dict(counts.most_common()), *others]) if name]

    partitions = Inventory(site).partitions
    return {
        "partition": [name for name in busiest("queue", sorted(partitions)) if name in partitions],
        "qos": busiest("qos", config.qos),
        "account": busiest("account", (each.account for each in config.associations if each.account != ROOT)),
        "user": busiest("user", (each.user for each in config.associations)),
    }


def offered(known: dict[Scope, list[str]], site: Site, also: Iterable[str]) -> tuple[Spec, ...]:
    """What the configuration sets or a what-if usually changes, and all those named."""
    keys = [str(key) for key in _usual(known, site.slurm or Slurm())][:MOST_SHOWN]
    order = {f"{scope}:{name}": None for scope, names in known.items() for name in names}
    places = {name: place for place, name in enumerate(order)}
    return tuple(
        sorted(named([*keys, *also]), key=lambda spec: places.get(spec.title.rpartition(" ")[0], -1))
    )


def _usual(known: dict[Scope, list[str]], config: Slurm) -> Iterator[Key]:
    accounts = {each.account: each.settings for each in config.associations if not each.user}
    given = {"qos": config.qos, "partition": config.partitions, "account": accounts}
    for scope in ("qos", "partition", "account"):
        for name in known[scope][: MOST_ACCOUNTS if scope == "account" else MOST_SHOWN // 12]:
            for parameter in PARAMETERS[scope]:
                if (
                    parameter.name in (*_USUAL[scope], *given[scope].get(name, ()))
                    and parameter.name != "Default"
                ):
                    yield Key(scope, name, parameter)


def added(known: list[str], owner: str, parameter: str) -> str:
    """The name of a setting. The owner's kind may be left out, if only one has its name."""
    typed = owner.replace(" ", "").casefold()
    found = [each for each in known if typed in (each.casefold(), each.partition(":")[2].casefold())]
    if len(found) != 1:
        cause = f"write {' or '.join(found)}" if found else "choose one from the list, like qos:normal"
        raise InputError(cause, field="owner")
    try:
        return str(changes.key_of(f"{found[0]}.{parameter}"))
    except InputError as error:
        raise InputError(error.cause, field="parameter") from None


def configured(site: Site | None, name: str) -> str:
    """What the site has for one of Slurm's settings."""
    key = changes.key_of(name)
    assert key is not None
    if site and key.parameter.name == "Nodes":
        inventory = Inventory(site)
        return compressed(
            host for first, end in inventory.serving(key.name) for host in inventory.names[first:end]
        )
    text = changes.configured((site and site.slurm) or Slurm(), key)
    return changes.checked({name: text})[name] if key.parameter.choices else text


def site_of(run: Run) -> Site | None:
    """As it is stored, with the names that the run's reader may see."""
    with suppress(Damaged):
        site = None if run.nodes else store.model(run.site) if run.site else store.model(run.workload).site
        return site and run.disclosure.site(site)
    return None


def lines(run: Run) -> changes.Lines | None:
    if run.resolved["policy"] != "slurm" or not run.resolved["options"]:
        return None
    site = site_of(run)
    found = changes.lines((site and site.slurm) or Slurm(), run.resolved["options"])
    return found if any(found) else None
