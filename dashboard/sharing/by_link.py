"""A run or a study as a link gives it. The gate passes all that it finds by a link through here."""

import json
from collections.abc import Sequence
from functools import lru_cache

from dashboard.library import store
from dashboard.library.models import Version
from dashboard.runs.models import Run
from dashboard.sharing.disclosure import Disclosure
from dashboard.studies.models import Study
from scheduler.formats.pseudonyms import Pseudonyms


def of_run(run: Run, *, names: bool, inputs: bool) -> Run:
    Disclosure(inputs, None if names else _pseudonyms([run])).narrow(run)
    return run


def of_study(study: Study, *, names: bool) -> Study:
    """Its runs have one numbering, so that they can be compared user by user."""
    runs = [point.run for point in study.tried()]
    study.disclosure = disclosure = Disclosure(False, None if names else _pseudonyms(runs))
    study.name, study.notes = disclosure.text(study.name), disclosure.text(study.notes)
    return study


def _pseudonyms(runs: Sequence[Run]) -> Pseudonyms:
    versions = tuple(dict.fromkeys(run.workload for run in runs))
    texts = {json.dumps(value, sort_keys=True) for run in runs for value in run.resolved.values()}
    sites = tuple(dict.fromkeys(run.site for run in runs if run.site))
    return _numbering(versions, sites, tuple(sorted(text for text in texts if ":" in text)))


@lru_cache(maxsize=8)
def _numbering(
    workloads: tuple[Version, ...], sites: tuple[Version, ...], settings: tuple[str, ...]
) -> Pseudonyms:
    origin = " ".join(version.pk for version in workloads).encode()
    values = [{"": json.loads(text)} for text in settings]
    return Pseudonyms(origin, map(store.model, workloads), values, map(store.model, sites))
