"""An edit of a model's text, made in the model. What the text's format cannot show stays as it is."""

from typing import Any

import msgspec
from msgspec.structs import replace

from scheduler.editing import jobs as paths
from scheduler.editing.slurm_options import without_stale
from scheduler.formats.losses import in_words
from scheduler.hardware import difference, parts
from scheduler.hardware.fields import title
from scheduler.model.base import Record
from scheduler.model.errors import InputError
from scheduler.model.site import Group, Site
from scheduler.model.workload import Job, Workload

_NAMES = ("user", "group", "queue")  # SWF numbers them.


def applied(shown: Any, typed: Any, own: Any, format: str) -> Any:
    """`shown` and `typed` are read from the text before and after the edit; `own` is the model itself."""
    edit = _Edit(format)
    if isinstance(own, Workload):
        return edit.record(shown, typed, own, "the workload", jobs=edit.jobs(shown, typed, own))
    return edit.record(shown, typed, own, "the site") if isinstance(own, Site) else typed


class _Edit:
    def __init__(self, format: str) -> None:
        self._format = format
        self._lifted: dict[bytes, list[parts.Part]] = {}

    def _refusal(self, field: str, whose: str) -> InputError:
        return InputError(
            f"{self._format} does not show the {in_words(field)} of {whose} in full, so it cannot be changed "
            "here. Use another view, or JSON."
        )

    def record(self, shown: Any, typed: Any, own: Any, whose: str, **fields: Any) -> Any:
        if isinstance(own, Site):
            self._note_lifted(shown, typed, own)
        for name in own.__struct_fields__:
            if name not in fields:
                old, new, hidden = (getattr(each, name) for each in (shown, typed, own))
                fields[name] = self._value(old, new, hidden, name, whose)
        try:
            return replace(own, **fields)
        except InputError as error:
            raise InputError(f"with what {self._format} does not show of {whose}, {error.cause}") from None

    def _value(self, shown: Any, typed: Any, own: Any, field: str, whose: str) -> Any:
        if typed == shown:
            return own
        if field == "children":
            return self._children(shown, typed, own, whose)
        if own == shown:
            return typed
        if isinstance(own, dict):
            shown, typed = shown or {}, typed or {}
            kept = {key: value for key, value in own.items() if key in typed or key not in shown}
            merged = kept | {key: value for key, value in typed.items() if shown.get(key, ()) != value}
            return merged or (None if field == "extra" else {})
        many = isinstance(own, tuple)
        olds, news, owns = (each if many else (each,) * (each is not None) for each in (shown, typed, own))
        if not (owns and isinstance(owns[0], Record) and news):
            return typed
        if field == "after" or not len(olds) == len(news) == len(owns):
            raise self._refusal(field, whose)
        for old, new, hidden in zip(olds, news, owns, strict=True):
            # Four cores that stand for two tasks of two cannot be changed as if they were four tasks.
            if old != new and any(getattr(old, n, 0) != getattr(hidden, n, 0) for n in ("count", "cores")):
                raise self._refusal(field, whose)
        changed = tuple(self.record(*three, whose) for three in zip(olds, news, owns, strict=True))
        return changed if many else changed[0]

    def _note_lifted(self, shown: Site, typed: Site, own: Site) -> None:
        """Parts whose text is gone from where it was: it may stand elsewhere now."""
        olds, owns = dict(parts.walk(shown)), dict(parts.walk(own))
        news = dict(parts.walk(typed))
        for place, part in olds.items() if olds.keys() == owns.keys() else ():
            if news.get(place) != part:
                self._lifted.setdefault(msgspec.json.encode(part), []).append(owns[place])

    def _children(self, shown: Any, typed: Any, own: Any, whose: str) -> tuple[parts.Part, ...]:
        if [type(part) for part in shown] != [type(part) for part in own]:
            raise self._refusal("layout", whose)
        pairs = _paired(shown, typed)
        return tuple(
            self.record(shown[pairs[index]], part, own[pairs[index]], title(part))
            if index in pairs
            else self._new(part)
            for index, part in enumerate(typed)
        )

    def _new(self, part: parts.Part) -> parts.Part:
        if lifted := self._lifted.get(msgspec.json.encode(part)):
            return lifted[0]
        return (
            replace(part, children=tuple(map(self._new, part.children))) if isinstance(part, Group) else part
        )

    def jobs(self, shown: Workload, typed: Workload, own: Workload) -> tuple[Job, ...]:
        if shown.jobs == own.jobs:
            return typed.jobs
        if len(shown.jobs) != len(own.jobs):
            raise self._refusal("jobs", "the workload")
        before, after = _in_own_terms(shown, typed, own)
        owns, present = {job.id: job for job in own.jobs}, {job.id for job in after}
        gone: dict[bytes, list[str]] = {}
        for job in before.values():
            if job.id not in present:
                gone.setdefault(_content(job), []).append(job.id)
        now: dict[str, str | None] = {job_id: None for ids in gone.values() for job_id in ids}
        jobs = []
        for job in after:
            # Under a new id it is the same job only if nothing else of it has changed.
            twins = [] if job.id in before else gone.get(_content(job), [])
            if (was := twins.pop(0) if twins else job.id) != job.id:
                now[was] = job.id
            jobs.append(self._job(before[was], job, owns[was]) if was in before else job)
        return tuple(paths.renamed_parents(job, now) for job in jobs)

    def _job(self, shown: Job, typed: Job, own: Job) -> Job:
        if typed == shown:
            return own
        # LWF's duration stands for the run time and the limit, of which it may show only one.
        if shown.run_s == shown.limit_s and typed.run_s == typed.limit_s and own.work_s != own.limit_s:
            hidden = "limit_s" if own.work_s == shown.run_s else "run_s"
            typed = replace(typed, **{hidden: getattr(shown, hidden)})
        if own.phases and not typed.phases and not shown.phases and typed.run_s != shown.run_s:
            own, typed = own.lasting(typed.work_s), replace(typed, run_s=shown.run_s)
        changed: Job = self.record(shown, typed, own, f"job {own.id}")
        # Options that the text shows stay as they are typed, or the text would no longer be the draft's.
        return changed if typed.options else without_stale(own, changed)


def _paired(shown: tuple[parts.Part, ...], typed: tuple[parts.Part, ...]) -> dict[int, int]:
    """Nodes may differ only in what is hidden, such as features, so one that has not moved is itself."""
    if len(shown) != len(typed):
        return difference.paired(shown, typed)
    moved = [index for index, part in enumerate(typed) if part != shown[index]]
    pairs = difference.paired(*(tuple(each[index] for index in moved) for each in (shown, typed)))
    still = {index: index for index in set(range(len(typed))) - set(moved)}
    return still | {moved[new]: moved[old] for new, old in pairs.items()}


def _content(job: Job) -> bytes:
    return msgspec.json.encode(replace(job, id="-", after=None))


def _in_own_terms(shown: Workload, typed: Workload, own: Workload) -> tuple[dict[str, Job], list[Job]]:
    """The text's jobs before and after, with the ids and names for which it has numbers."""
    by_id = {job.id: job for job in own.jobs}
    same_ids = by_id.keys() == {job.id for job in shown.jobs}
    twins = [by_id[job.id] for job in shown.jobs] if same_ids else own.jobs
    meanings: dict[str, dict[str, set[str]]] = {field: {} for field in ("id", *_NAMES)}
    for job, twin in zip(shown.jobs, twins, strict=True):
        for field, known in meanings.items():
            known.setdefault(getattr(job, field), set()).add(getattr(twin, field))

    def translated(job: Job) -> Job:
        found = {field: known.get(getattr(job, field) or "\0", ()) for field, known in meanings.items()}
        return replace(
            job, **{field: min(names) for field, names in found.items() if len(names) == 1 and all(names)}
        )

    return {job.id: job for job in map(translated, shown.jobs)}, list(map(translated, typed.jobs))
