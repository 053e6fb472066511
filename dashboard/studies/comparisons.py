"""Making a comparison, and naming its runs."""

from collections.abc import Sequence

from django.db import transaction

from dashboard.library.models import NAME_LENGTH
from dashboard.runs import variants
from dashboard.runs.models import MOST_COMPARED, Run, State
from dashboard.studies.models import Kind, Point, Study
from scheduler.model.errors import InputError


@transaction.atomic
def create(runs: Sequence[Run]) -> Study:
    """The comparison of these runs in this order, which may exist already."""
    if not 2 <= len(runs) <= MOST_COMPARED:
        raise InputError(f"choose from 2 to {MOST_COMPARED} runs to compare")
    if unfinished := [run for run in runs if run.state != State.DONE]:
        raise InputError(f"“{unfinished[0].name}” has no result to compare")
    if len({run.project_id for run in runs}) > 1:
        raise InputError("choose runs of one project")
    for study in Study.objects.filter(
        kind=Kind.COMPARISON, deleted_at=None, points__run=runs[0], points__position=0
    ):
        if [point.run_id for point in study.points.all()] == [run.pk for run in runs]:
            return study
    name = " vs ".join(short_labels(runs))
    if len(name) > 80:
        name = f"{len(runs)} runs compared"
    if len({run.workload.item_id for run in runs}) == 1:
        name = f"{runs[0].workload.item.name[:80]}: {name}"
    study = Study.objects.create(**runs[0].maker._asdict(), kind=Kind.COMPARISON, name=name[:NAME_LENGTH])
    Point.objects.bulk_create(Point(study=study, position=index, run=run) for index, run in enumerate(runs))
    return study


def short_labels(runs: Sequence[Run]) -> list[str]:
    """What sets each apart, where that is short enough for a legend; else its name."""
    labels = variants.labels(runs)
    short = len(set(labels)) == len(runs) and max(map(len, labels)) <= 60
    return labels if short else [run.name for run in runs]
