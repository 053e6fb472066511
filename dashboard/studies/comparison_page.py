"""What a comparison's page shows. Its first run is the baseline, unless the reader picks another."""

from collections.abc import Callable
from functools import cached_property, partial
from string import ascii_uppercase
from typing import Any

import polars as pl

from dashboard.runs import fidelity, setting_specs, variants
from dashboard.studies import comparisons, winners
from dashboard.studies.axes import random_parts
from dashboard.studies.choices import Choices
from dashboard.studies.models import Study
from dashboard.studies.outcome import Outcome
from scheduler.analysis import comparison, sweep
from scheduler.analysis.measures import RARE_STATES, STATES, Measure
from scheduler.analysis.sweep import Option
from scheduler.figures import comparison as figures
from scheduler.figures import style
from scheduler.figures.style import Figure
from scheduler.figures.view import View


class Comparison:
    template = "studies/comparison.html"

    def __init__(self, study: Study, choices: Choices) -> None:
        self.outcome = Outcome(study)
        self.runs, self.options = self.outcome.runs, self.outcome.options
        self.base = choices.baseline if choices.baseline < len(self.runs) else 0
        self.others = [index for index in range(len(self.runs)) if index != self.base]
        self.labels = comparisons.short_labels(self.runs)

    @cached_property
    def _named(self) -> figures.Named:
        return [(label, run.result()) for label, run in zip(self.labels, self.runs, strict=True)]

    def charts(self) -> dict[str, Callable[[View], Figure]]:
        schedules: dict[str, Callable[[View], Figure]] = {
            f"schedule-{ascii_uppercase[index]}": partial(figures.schedule, self._named, index=index)
            for index, (_, result) in enumerate(self._named)
            if len(result.jobs)
        }
        overlaid = (figures.power, figures.queue, figures.waits)
        return {**{build.__name__: partial(build, self._named) for build in overlaid}, **schedules}

    def tables(self) -> dict[str, Callable[[], pl.DataFrame]]:
        def each(part: Callable[[pl.DataFrame], pl.DataFrame]) -> pl.DataFrame:
            return pl.concat(
                part(changes).select(
                    pl.lit(ascii_uppercase[self.base]).alias("before"),
                    pl.lit(ascii_uppercase[index]).alias("after"),
                    pl.all(),
                )
                for index, changes in self._changes.items()
            )

        def runs() -> pl.DataFrame:
            names = [{"run": ascii_uppercase[n], "name": run.name} for n, run in enumerate(self.runs)]
            return pl.DataFrame(list(map(dict.__or__, names, self.outcome.rows()))).drop("runs")

        return {
            "figures": runs,
            "jobs": partial(each, lambda changes: changes.drop("fate_changed")),
            "users": partial(each, partial(comparison.totals, by="user")),
            "sizes": partial(each, partial(comparison.totals, by="size")),
        }

    @cached_property
    def _changes(self) -> dict[int, pl.DataFrame]:
        """Equal ids in different workloads are not the same job."""
        before, item = self._named[self.base][1], self.runs[self.base].workload.item_id
        return {
            index: comparison.job_changes(before, self._named[index][1]).filter(
                pl.lit(self.runs[index].workload.item_id == item)
            )
            for index in self.others
        }

    def context(self) -> dict[str, Any]:
        columns = [
            {
                "letter": ascii_uppercase[index],
                "colour": style.SERIES[index],
                "label": self.labels[index],
                "run": run,
                "less_work": self.options[index].less_work,
                "baseline": index == self.base,
            }
            for index, run in enumerate(self.runs)
        ]
        base, differences = self.runs[self.base], variants.differences(self.runs)
        inputs = {
            "workload": str(base.workload),
            "site": base.site_name,
            "policy": setting_specs.policy_title(base.resolved["policy"]),
        } | {
            row["spec"].name: setting_specs.phrase(row["spec"].name, row["spec"].title, row["value"])
            for row in setting_specs.used(base)["changed"]
        }
        varied = {difference.name for difference in differences}
        notes: dict[str, list[str]] = {}
        for letter, (_, result) in zip(ascii_uppercase, self._named, strict=False):
            for note in result.notes:
                notes.setdefault(note, []).append(letter)
        return {
            "common": [text for name, text in inputs.items() if name not in varied],
            "fidelity": fidelity.of_twin([base, *self.runs]),
            "run_notes": notes,
            "colours": {"name": "colour", "options": {"user": "User", "state": "State", "wait": "Wait"}},
            "columns": columns,
            "baseline": columns[self.base],
            "answer": [self._sentence(index) for index in self.others] + self._cautions(),
            "differences": differences,
            "figure_rows": [self._row(measure) for measure in self._measures()],
            "assumed": self.outcome.assumed,
            "span": figures.span([result for _, result in self._named]),
            "pairs": [columns[index] | winners.context(changes) for index, changes in self._changes.items()],
        }

    def _measures(self) -> list[Measure]:
        shown = [
            one for one in self.outcome.measures.values() if one.key not in RARE_STATES or self._any(one.key)
        ]
        return sorted(shown, key=lambda measure: measure.key not in STATES)

    def _any(self, key: str) -> bool:
        return any(option.figures[key].mean for option in self.options)

    def _row(self, measure: Measure) -> dict[str, Any]:
        base, key = self.options[self.base], measure.key
        best = sweep.best(self.options, key) if measure.less_is_better and key not in STATES else []
        cells = []
        for option in self.options:
            cell: dict[str, Any] = {"best": best == [option], "baseline": option is base}
            if key in option.figures:
                cell["value"] = measure.show(option.figures[key].mean)
                if option is not base and key in base.figures:
                    cell |= _change(measure, base, option)
            cells.append(cell)
        return {"measure": measure, "cells": cells}

    def _sentence(self, index: int) -> str:
        base, other = self.options[self.base], self.options[index]
        first, second = ascii_uppercase[self.base], ascii_uppercase[index]
        parts = []
        for key in ("mean_wait_s", "energy_j"):
            if key in base.figures and key in other.figures:
                measure = self.outcome.measures[key]
                before, after = base.figures[key].mean, other.figures[key].mean
                name = measure.title.lower() + " (assumed)" * bool(measure.powered and self.outcome.assumed)
                way = "falls" if after < before else "rises"
                moved = f"{way} from {measure.show(before)} to {measure.show(after)}"
                same = measure.show(before) == measure.show(after)
                parts.append(f"{name} {f'stays at {measure.show(after)}' if same else moved}")
        return f"From {first} to {second}, {', and '.join(parts)}."

    def _cautions(self) -> list[str]:
        cautions = [
            f"{letter} completes less work ({option.figures['done'].mean:,.0f} of {option.jobs:,.0f} jobs), "
            "so it cannot win."
            for letter, option in zip(ascii_uppercase, self.options, strict=False)
            if option.less_work
        ]
        if parts := dict.fromkeys(part for run in self.runs for part in random_parts([run])):
            cautions.append(
                f"Chance decides {' and '.join(parts)}. A sweep over seeds shows how much it matters."
            )
        return cautions


def _change(measure: Measure, base: Option, option: Option) -> dict[str, str]:
    before, after = base.figures[measure.key].mean, option.figures[measure.key].mean
    if abs(after - before) <= 1e-9 * abs(before):
        return {"change": "same"}
    sign, size = "+" if after > before else "−", abs(after - before)
    if measure.key.endswith("utilization"):
        return {"change": f"{sign}{100 * size:.1f} points"}
    change = sign + measure.show(size)
    if before and measure.key not in STATES:
        share = size / abs(before)
        change += f" ({sign}{share:,.{1 if share < 0.1 else 0}%})"
    better = (after < before) == measure.less_is_better
    # What is gained by doing less work is no gain, and what the baseline gains so is no loss.
    bought = measure.key not in STATES and (option if better else base).less_work
    return {"change": change, "tone": "" if bought else "better" if better else "worse"}
