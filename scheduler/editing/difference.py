"""How one workload differs from another, in sentences."""

from collections import defaultdict

from scheduler.editing import jobs as paths
from scheduler.editing.fields import FIELDS, STATES, show_seconds
from scheduler.editing.patches import Model, identified, without_ids
from scheduler.hardware import difference as sites
from scheduler.model.site import Site
from scheduler.model.units import counted
from scheduler.model.workload import After, Job, Parent, Workload

ONE_BY_ONE = 25  # More changed jobs than this are summed up by field.
_VIEWS = ("kind", "parents", *paths.TASK_FIELDS, *paths.TOTALS)
_PLAIN = [name for name in paths.FLAT if name not in _VIEWS]
_PARTS = {
    "tasks": "Tasks",
    "phases": "Phases",
    "after": "Parents",
    "image": "Disk image",
    "immediate": "Starts",
}


def changes(old: Model, new: Model) -> list[str]:
    """Of any kind of model. Empty if they are the same."""
    if without_ids(old) == without_ids(new):
        return []
    if isinstance(old, Site) and isinstance(new, Site):
        return sites.difference(identified(old), identified(new)) or ["It changed."]
    return (isinstance(old, Workload) and isinstance(new, Workload) and difference(old, new)) or [
        "It changed."
    ]


def difference(old: Workload, new: Workload) -> list[str]:
    before, after = ({job.id: job for job in workload.jobs} for workload in (old, new))
    sentences = _listed("Added", [job for job in new.jobs if job.id not in before])
    sentences += _listed("Removed", [job for job in old.jobs if job.id not in after])
    pairs = [(before[job.id], job) for job in new.jobs if before.get(job.id, job) != job]
    if len(pairs) <= ONE_BY_ONE:
        sentences += [f"Job {other.id}: {'; '.join(_changes(one, other))}." for one, other in pairs]
    else:
        sentences += _by_field(pairs)
    if [name for name in before if name in after] != [name for name in after if name in before]:
        sentences.append("The jobs are in another order.")
    for name in ("name", "description", "epoch_s", "settings", "extra"):
        one, other = (FIELDS[name].text(getattr(workload, name)) for workload in (old, new))
        if one != other:
            sentences.append(f"The workload's {_change(FIELDS[name].label, one, other)}.")
    if old.site != new.site:
        sizes = (
            f"{site.nodes:,} nodes, {site.cores:,} cores" if site else "" for site in (old.site, new.site)
        )
        sentences.append(f"Its {_change('own site', *sizes)}.")
    return sentences


def _listed(verb: str, jobs: list[Job]) -> list[str]:
    if len(jobs) > ONE_BY_ONE:
        return [f"{verb} {counted(len(jobs))}: {jobs[0].id}, {jobs[1].id}, … {jobs[-1].id}."]
    return [f"{verb} job {job.id}: {summary(job)}." for job in jobs]


def summary(job: Job) -> str:
    size, gpus = counted(job.cores, "core"), f" and {counted(job.gpus, 'GPU')}" * bool(job.gpus)
    reserved = "" if job.start_s is None else f", reserved for {show_seconds(job.start_s)}"
    return f"{size}{gpus} for {show_seconds(job.work_s)}, arriving at {show_seconds(job.submit_s)}{reserved}"


def _change(label: str, one: str, other: str) -> str:
    label = (
        label if label[:2].isupper() or label.startswith(("QoS", "Slurm")) else label[0].lower() + label[1:]
    )
    one, other = (text if len(text) <= 80 else text[:79] + "…" for text in (one, other))
    return f"{label} changed" if one == other else f"{label} {one or 'none'} → {other or 'none'}"


def _changes(one: Job, other: Job) -> list[str]:
    found = [
        _change(FIELDS[name].label, paths.text(one, name), paths.text(other, name))
        for name in _PLAIN
        if paths.getter(name)(one) != paths.getter(name)(other)
    ]
    if one.immediate != other.immediate:
        found.append(_change("Kind", one.kind, other.kind))
    for parts, noun in (("tasks", "task group"), ("phases", "phase")):
        olds, news = getattr(one, parts), getattr(other, parts)
        if len(olds) != len(news):
            found.append(_change(f"{noun}s", str(len(olds)), str(len(news))))
        for number, (earlier, later) in enumerate(zip(olds, news, strict=False), 1):
            found += [
                _change(FIELDS[name].label, *(FIELDS[name].text(getattr(p, name)) for p in (earlier, later)))
                + f" in {noun} {number}" * (len(news) > 1)
                for name in earlier.__struct_fields__
                if getattr(earlier, name) != getattr(later, name)
            ]
    if one.after != other.after:
        found.append(_change("Waits until", _condition(one.after), _condition(other.after)))
    return found


def _condition(term: After | Parent | None) -> str:
    if not isinstance(term, After):
        return f"{term.job} {STATES[term.state]}" if term else ""
    terms = (f"({_condition(each)})" if isinstance(each, After) else _condition(each) for each in term.terms)
    return (" and " if term.mode == "all" else " or ").join(terms)


def _by_field(pairs: list[tuple[Job, Job]]) -> list[str]:
    found: dict[str, list[tuple[Job, Job]]] = defaultdict(list)
    for pair in pairs:
        for name in Job.__struct_fields__:
            if getattr(pair[0], name) != getattr(pair[1], name):
                found[name].append(pair)
    return [
        f"{_PARTS.get(name) or FIELDS[name].label} changed in {counted(len(some))}; "
        f"for example job {some[0][1].id}: {'; '.join(_changes(*some[0]))}."
        for name, some in found.items()
    ]
