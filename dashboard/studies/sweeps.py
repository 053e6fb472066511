"""Starting, stopping and deleting sweeps and sizing searches."""

import json
from collections.abc import Mapping, Sequence
from itertools import product
from math import prod
from typing import Any, NamedTuple

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.dispatch import receiver

from dashboard.accounts import quotas
from dashboard.library import store
from dashboard.library.models import NAME_LENGTH
from dashboard.runs import drafts, lifecycle, precedence, setting_specs, variants
from dashboard.runs.models import ACTIVE, Run, State
from dashboard.studies.axes import Axes
from dashboard.studies.models import Kind, Point, Study
from dashboard.studies.outcome import Outcome
from scheduler import variation
from scheduler.analysis import sizing
from scheduler.analysis.measures import exact_duration
from scheduler.model import units
from scheduler.model.errors import InputError
from scheduler.model.limits import MAX_SECONDS
from scheduler.model.slurm.changes import is_slurms
from scheduler.policies import presets
from scheduler.policies.caveats import NOT_SLURMS

SEARCH_UP_TO = 8  # Times the present size, unless the question says otherwise.


class Planned(NamedTuple):
    values: dict[str, Any]
    run: Run  # Saved only if an identical run was there already.

    @property
    def reused(self) -> bool:
        return self.run.created_at is not None


def plan(base: Run, axes: Mapping[str, Sequence[Any]]) -> list[Planned]:
    """A run for each combination of the values, or InputError. Nothing is saved."""
    if not axes:
        raise InputError("choose something to vary", field="axes")
    for name, values in axes.items():
        if not values:
            raise InputError(f"{name} has no values", field=name)
    axes = {precedence.declared(name): values for name, values in axes.items()}
    if (total := prod(map(len, axes.values()))) > settings.MAX_SWEEP_RUNS:
        most = settings.MAX_SWEEP_RUNS
        raise InputError(f"that makes {total:,} runs, and a sweep may have {most:,}", field="axes")
    policies = [presets.find(str(name)).name for name in axes.get("policy", ()) if name]
    planned = [
        _planned(base, dict(zip(axes, each, strict=True)), policies) for each in product(*axes.values())
    ]
    # 90m and 5400 are one value.
    planned = list({json.dumps(point.values): point for point in planned}.values())
    _check_policies_differ(planned)
    quotas.check(base.owner, runs=sum(not point.reused for point in planned))
    return planned


def _check_policies_differ(planned: Sequence[Planned]) -> None:
    """A setting can take away all that tells two policies apart, and one would run under both names."""
    first: dict[str, presets.Preset] = {}
    for point in planned:
        preset = presets.find(point.run.resolved["policy"])
        if preset.policy or preset.name in (presets.SLURM, presets.PER_CLUSTER):
            continue
        other = first.setdefault(json.dumps(point.run.resolved | {"policy": ""}, sort_keys=True), preset)
        apart = {name for name, _ in preset.values.items() ^ other.values.items()}
        if fixed := sorted(apart & {*point.run.overrides, *point.values}):
            raise InputError(
                f"{fixed[0]} is what tells {other.title} from {preset.title}, so set it or vary the policy",
                field=fixed[0],
            )


def _planned(base: Run, changes: dict[str, Any], policies: Sequence[str] = ()) -> Planned:
    run = variants.draft(base, changes, policies)
    run.resolved = drafts.resolve(run, run.overrides).model_dump(mode="json")
    if run.resolved["policy"] == presets.SLURM and (unread := sorted(changes.keys() & NOT_SLURMS)):
        raise InputError(
            f"{unread[0]} changes nothing under Slurm, which has its own parameters", field=unread[0]
        )
    known = run.resolved | run.resolved["options"]
    if other := [name for name in changes if is_slurms(name) and name not in known]:
        raise InputError(
            f"{other[0]} is one of Slurm's parameters, and needs the policy slurm", field=other[0]
        )
    if unknown := changes.keys() - known.keys():
        raise InputError(f"there is no setting {min(unknown)!r}", field=min(unknown))
    values = {name: known[name] for name in changes}
    site = drafts.site(run)
    for name in changes.keys() & precedence.SIZES:
        values[name] = getattr(site, name.removeprefix("resize_"))
        if site == drafts.original_site(run):
            # The site's own size needs no setting, and then an earlier run without one is reused.
            del run.overrides[name]
            run.resolved[name] = None
    run.listed, run.jobs_total = False, len(store.model(run.workload).jobs)
    # A plug-in's code can change while all that we know of it stays the same.
    built_in = presets.find(run.resolved["policy"]).policy is None
    return Planned(values, (built_in and lifecycle.twin(run)) or run)


def _add(study: Study, planned: Sequence[Planned], first: int = 0) -> None:
    axes = Axes(study.axes, [point.run for point in planned])
    for point in planned:
        if point.reused and point.run.is_damaged:
            lifecycle.retry(point.run)
        if not point.reused:
            point.run.name = f"{point.run.workload.item.name[:80]} · {axes.label(point.values)}"[:NAME_LENGTH]
            lifecycle.submit(point.run)
    Point.objects.bulk_create(
        Point(study=study, position=position, values=point.values, run=point.run)
        for position, point in enumerate(planned, first)
    )


@transaction.atomic
def create(base: Run, axes: Mapping[str, Sequence[Any]], name: str = "") -> Study:
    """`base`, saved or not, gives the owner and all that the axes (`policy` or settings) leave alone."""
    planned = plan(base, axes)
    axes = {precedence.declared(each): values for each, values in axes.items()}
    titles = Axes(list(axes), [point.run for point in planned]).titles
    name = name or f"{base.workload.item.name[:80]}: {' × '.join(titles.values())}"
    study = Study.objects.create(
        **base.maker._asdict(), kind=Kind.SWEEP, axes=list(axes), name=name[:NAME_LENGTH]
    )
    _add(study, planned)
    return study


@transaction.atomic
def size(
    base: Run, unit: variation.Unit, p95_wait_s: float, most: int | None = None, name: str = ""
) -> Study:
    """Search for the fewest nodes or GPUs, up to `most`, at which 95% of jobs start within that time."""
    if p95_wait_s > MAX_SECONDS:
        raise InputError(f"the target may be at most {units.duration(MAX_SECONDS)}", field="p95_wait_s")
    quotas.check(base.owner, runs=1)
    site, axis = drafts.original_site(base), f"resize_{unit}"
    present = getattr(site, unit)
    sizes = variation.Sizes(site, unit, most or SEARCH_UP_TO * present)
    first = sizing.next_size(sizes, present, {}, p95_wait_s) if sizes else None
    if first is None:
        raise InputError(f"one of this site's GPU nodes has more than {most} GPUs", field="most")
    noun = setting_specs.phrase(axis, "", "Fewest")
    name = name or f"{noun} for {base.workload.item.name[:80]} to wait under {exact_duration(p95_wait_s)}"
    study = Study.objects.create(
        **base.maker._asdict(),
        kind=Kind.SIZING,
        axes=[axis],
        question={"unit": unit, "most": sizes[-1], "p95_wait_s": p95_wait_s},
        searching=True,
        name=name[:NAME_LENGTH],
    )
    _add(study, [_planned(base, {axis: first})])
    _advance_all(Study.objects.filter(pk=study.pk))  # At once, past the runs that exist already.
    study.refresh_from_db()
    return study


@receiver(lifecycle.moved_on)
def advance_searches(**_: Any) -> None:
    """The worker's part: give each search whose runs have ended its next one."""
    _advance_all(Study.objects.all())


def _advance_all(studies: QuerySet[Study]) -> None:
    ready = studies.filter(searching=True).exclude(points__run__state__in=ACTIVE)
    while key := ready.values_list("pk", flat=True).first():
        with transaction.atomic():
            # The lock makes one of two workers find that the other has moved the search on.
            if study := Study.objects.select_for_update().filter(pk=key, searching=True).first():
                _advance(study)


def _advance(study: Study) -> None:
    outcome = Outcome(study)
    states = {point.run.state for point in outcome.points}
    if states & set(ACTIVE):
        return
    base, question, wanted = outcome.points[0].run, study.question, None
    base.owner = study.owner  # The first run may be a colleague's, reused.
    # A failed run says nothing about its size, so the search rests until it is retried.
    if states <= {State.DONE, State.REFUSED}:
        site = drafts.original_site(base)
        sizes = variation.Sizes(site, question["unit"], question["most"])
        wanted = sizing.next_size(
            sizes, getattr(site, question["unit"]), outcome.sizes, question["p95_wait_s"]
        )
    if wanted is None:
        Study.objects.filter(pk=study.pk).update(searching=False)
        return
    changes = {study.axes[0]: wanted}
    try:
        planned = _planned(base, changes)
    except InputError as error:
        run = variants.draft(base, changes)
        run.resolved, run.listed, run.state, run.error = base.resolved, False, State.REFUSED, str(error)
        run.name = outcome.axes.label(changes)
        run.save()
        planned = Planned(changes, run)
    _add(study, [planned], len(outcome.points))


@transaction.atomic
def cancel(study: Study) -> None:
    """Runs that are in the list, or that another study still waits for, go on."""
    if Outcome(study).state != "running":
        return
    study.cancelled, study.searching = True, False
    study.save(update_fields=["cancelled", "searching"])
    own = Run.objects.filter(points__study=study, listed=False, state__in=ACTIVE)
    for run in own.exclude(points__study__cancelled=False):
        lifecycle.cancel(run)


@transaction.atomic
def retry(study: Study) -> None:
    """Queue again each run that has no result, or raise InputError."""
    quotas.check(study.owner, runs=len(Outcome(study).missing))
    study.cancelled, study.searching = False, study.kind == Kind.SIZING
    study.save(update_fields=["cancelled", "searching"])
    for point in study.tried():
        lifecycle.retry(point.run)


@transaction.atomic
def delete(study: Study) -> None:
    """For good, with the runs that nothing else holds."""
    cancel(study)
    own = list(Run.objects.filter(points__study=study, listed=False, deleted_at=None).distinct())
    study.delete()
    for run in own:
        if not run.points.exists():
            lifecycle.delete(run)
