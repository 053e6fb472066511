"""The one place that decides what a link, or a file that is made through one, may hold."""

import dataclasses
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import polars as pl
from django.http import Http404
from msgspec.structs import replace

from scheduler.figures.memo import per_result
from scheduler.formats.pseudonyms import Pseudonyms
from scheduler.model.result import Result
from scheduler.model.site import Site
from scheduler.model.slurm.config import ROOT
from scheduler.model.workload import Workload
from scheduler.policies import presets

if TYPE_CHECKING:
    from dashboard.runs.models import Run


@dataclass(frozen=True)
class Disclosure:
    """By default it is all that a member may see."""

    gives_inputs: bool = True
    pseudonyms: Pseudonyms | None = None

    def result(self, result: Result) -> Result:
        return _disguised(result, self.pseudonyms) if self.pseudonyms else result

    def inputs(self, workload: Workload, site: Site) -> tuple[Workload, Site]:
        """For a file that holds more of them than the page shows."""
        if not self.gives_inputs:
            raise Http404("This link does not include the run's inputs.")
        names = self.pseudonyms
        return (names.workload(workload), names.site(site)) if names else (workload, site)

    def site(self, site: Site) -> Site:
        """For a page that shows parts of it."""
        return self.pseudonyms.site(site) if self.pseudonyms else site

    def text(self, text: str) -> str:
        return self.pseudonyms.in_prose(text) if self.pseudonyms else text

    def settings(self, values: dict[str, Any]) -> dict[str, Any]:
        return self.pseudonyms.settings(values) if self.pseudonyms else values

    def narrow(self, run: "Run") -> None:
        """Changes this copy of the run, which is then only for reading."""
        run.disclosure, run.error = self, ""
        run.name, run.notes = self.text(run.name), self.text(run.notes)
        run.resolved, run.overrides = self.settings(run.resolved), self.settings(run.overrides)
        for version in run.inputs:
            version.item.name = self.text(version.item.name)


@per_result
def _disguised(result: Result, names: Pseudonyms) -> Result:
    names.learn(result.jobs)  # A History also has the jobs that its workload leaves out.
    preset = presets.catalogue().get(result.settings.policy)
    # Our own policies name nobody in what they write. A plug-in may.
    written = names.in_rules if result.recorded or (preset and not preset.policy) else names.in_prose

    def changed(table: pl.DataFrame, column: str) -> pl.DataFrame:
        texts = table[column].drop_nulls().unique()
        return table.with_columns(
            pl.col(column).replace(texts, pl.Series(list(map(written, texts)), dtype=pl.String))
        )

    def renamed(table: pl.DataFrame) -> pl.DataFrame:
        kept = {"": "", "?": "?", ROOT: ROOT}  # Slurm's own stand-ins for no user and no account.
        return table.with_columns(
            pl.col(field).replace_strict(kept | own, return_dtype=pl.String)
            for field, own in names.names.items()
            if field in table.columns
        )

    jobs, schedule = (
        renamed(result.jobs),
        dataclasses.replace(result.schedule, shares=renamed(result.schedule.shares)),
    )
    return dataclasses.replace(
        result,
        jobs=changed(jobs, "reason"),
        schedule=dataclasses.replace(
            schedule, outcomes=changed(schedule.outcomes, "reason"), records=changed(schedule.records, "text")
        ),
        site=names.site(result.site),
        settings=result.settings.model_copy(update=names.settings(dict(result.settings))),
        tariff=result.tariff and replace(result.tariff, name=names.in_prose(result.tariff.name)),
        notes=tuple(map(written, result.notes)),
    )
