"""Turns a workload and a site into what the `slurm` policy simulates, and says what it leaves out."""

from collections import Counter

from msgspec.structs import replace

from scheduler.model.errors import InputError
from scheduler.model.hostlists import expand
from scheduler.model.inventory import Inventory
from scheduler.model.site import Node, Site, with_nodes
from scheduler.model.slurm import changes, limits
from scheduler.model.slurm.config import Slurm, Values
from scheduler.model.slurm.unsimulated import NOT_SIMULATED, unsimulated
from scheduler.model.workload import Workload
from scheduler.policies.slurm import chains
from scheduler.policies.slurm.submission import IN_PARTITION, Submission

_CHECKED_EVERY_S = 30  # Slurm looks for jobs past their limits so often.
_PLACES = 1_000_000.0


def implied(site: Site | None, options: Values) -> dict[str, object]:
    """Our own settings that follow from Slurm's."""
    own = {name: text for name, text in options.items() if ":" not in name}
    config = changes.changed((site and site.slurm) or Slurm(), own, set())
    return {
        "kill_wait": _CHECKED_EVERY_S + config.get("KillWait"),
        "overrun": "kill" if config.get("OverTimeLimit") == 0 else "allow",
        "ignore_memory": "SelectTypeParameters" in options and not config.counts_memory,
    }


def configured(workload: Workload, site: Site, options: Values) -> Site:
    """With a what-if's changes. Raises InputError for one that names what is not there."""
    config = site.slurm or Slurm()
    members = {(job.account, job.user) for job in workload.jobs} if options else set()
    for key, text in changes.keyed(options):
        known = _names(key.scope, workload, site, members)
        if key.name and key.name not in known:
            some = f"; there are {', '.join(sorted(known - {''})[:8])}" * (key.scope in ("partition", "qos"))
            raise InputError(
                f"there is no {key.scope} {key.name}{some if known - {''} else ''}", field=str(key)
            )
        if key.parameter.name == "Nodes" and text:
            site = _with_partition(site, key, text)
    return replace(site, slurm=changes.changed(config, options, members))


def _names(scope: str, workload: Workload, site: Site, members: set[tuple[str, str]]) -> set[str]:
    config = site.slurm or Slurm()
    if scope == "partition":
        return Inventory(site).partitions
    if scope == "qos":
        return {"normal", *config.qos, *(job.qos for job in workload.jobs)}
    pairs = members | {(each.account, each.user) for each in config.associations}
    return {"root", *(pair[scope == "user"] for pair in pairs)}


def _with_partition(site: Site, key: changes.Key, text: str) -> Site:
    """Nodes that are described together move together."""
    inventory = Inventory(site)
    try:
        names = inventory.names if text.upper() == "ALL" else expand(text)
    except InputError as error:
        raise InputError(error.cause, field=str(key)) from None
    if unknown := [name for name in names if not inventory.named(name)]:
        raise InputError(f"the site has no node {unknown[0]}", field=str(key))
    chosen = {node for name in names for first, end in inventory.named(name) for node in range(first, end)}
    inside: dict[int, set[bool]] = {}
    for span in inventory.spans:
        inside.setdefault(id(span.node), set()).update(node in chosen for node in range(span.first, span.end))
    if any(len(each) > 1 for each in inside.values()):
        raise InputError(
            "it divides nodes that the site describes together; do that in the editor", field=str(key)
        )

    def moved(node: Node) -> Node:
        others = tuple(name for name in node.partitions if name != key.name)
        return replace(node, partitions=others + (key.name,) * (True in inside[id(node)]))

    return with_nodes(site, moved)


def submitted(
    workload: Workload, site: Site, then: Slurm | None
) -> tuple[Workload, Site, tuple[int, ...], list[str]]:
    """Also the rows of the jobs that count as arriving when they become eligible, and notes."""
    config, counts, jobs = site.slurm or Slurm(), Counter[str](), list(workload.jobs)
    asked = any(job.options for job in jobs)
    if asked and then:
        jobs = chains.unbroken(jobs, counts)
    jobs = list(map(Submission(jobs, site, then or Slurm(), counts).of, jobs))
    dated = {each.name for each in config.reservations if each.nodes and workload.epoch_s is not None}
    deferred = chains.deferred(jobs, dated, counts) if asked else ()
    groups = {id(job.tasks): job.tasks for job in jobs}.values()
    if places := {
        name for each in groups for tasks in each for name in tasks.resources if name.startswith(IN_PARTITION)
    }:
        site = with_nodes(site, lambda node: _with_places(node, places))
    notes = [f"{remark} ({count:,})." for remark, count in counts.items() if count]
    return replace(workload, jobs=tuple(jobs)), site, deferred, _remarks(workload, config, then) + notes


def _with_places(node: Node, places: set[str]) -> Node:
    own = places & {IN_PARTITION + name for name in node.partitions}
    return replace(node, resources=node.resources | dict.fromkeys(sorted(own), _PLACES))


def _remarks(workload: Workload, config: Slurm, then: Slurm | None) -> list[str]:
    notes = ["The site has no Slurm configuration, so all that is not changed has Slurm's default."] * (
        not then
    )
    if left_out := unsimulated(config):
        notes.append(f"{NOT_SIMULATED} {'; '.join(left_out)}.")
    owners = [*config.qos.values(), *(each.settings for each in config.associations)]
    if not config.enforces_limits and any(limits.NAMES & settings.keys() for settings in owners):
        notes.append("AccountingStorageEnforce lacks limits, so those of QOS and associations do not hold.")
    if then and config.enforces_limits and not then.enforces_limits:
        notes.append("AccountingStorageEnforce has limits here, unlike in the site's configuration.")
    weighted = [name for name in config.settings if name.startswith("PriorityWeight") and config.get(name)]
    if weighted and config.get("PriorityType") == "priority/basic":
        notes.append("With priority/basic, the weights of priority do nothing.")
    elif "PriorityWeightFairshare" in weighted and not any(each.settings for each in config.associations):
        notes.append("No shares are known, so every account and user has one. sacctmgr dump gives them.")
    if config.qos and (unknown := {job.qos for job in workload.jobs} - config.qos.keys() - {""}):
        notes.append(
            f"The QOS {', '.join(sorted(unknown)[:5])} of some jobs is not defined, and has no limits."
        )
    if workload.epoch_s is None and (config.reservations or config.downtimes):
        notes.append("The workload has no dates, so it meets no reservation and no node that was down.")
    return notes
