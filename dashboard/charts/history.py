"""What a History's page has that a run's has not: the findings, and the section Usage."""

from typing import Any
from urllib.parse import urlencode

from scheduler.analysis import outcomes
from scheduler.analysis.findings import Finding, findings
from scheduler.figures import history
from scheduler.figures.memo import per_result
from scheduler.figures.view import View
from scheduler.model.result import Result
from scheduler.model.units import counted, percent

_OUTCOMES = {"timeout": "Timed out"}


@per_result
def linked(result: Result) -> list[tuple[Finding, str]]:
    """Each finding with the address of its evidence."""
    return [
        (each, "?" + urlencode({"section": each.evidence} | ({"by": each.by} if each.by else {})))
        for each in findings(result)
    ]


def usage(result: Result, view: View) -> dict[str, Any]:
    jobs = history.kept(result, view.only)
    ends = outcomes.by_outcome(jobs)
    hours = float(ends["core_hours"].sum()) or 1
    measures = outcomes.measures(result.jobs)
    return {
        "measures": [(name, measure.title) for name, measure in measures.items()],
        "outcomes": [
            (
                _OUTCOMES.get(name, name.capitalize()),
                count,
                percent(count / len(jobs)),
                own,
                percent(own / hours),
            )
            for name, count, own in ends.iter_rows()
        ],
        "efficiencies": [
            (name, outcomes.EFFICIENCIES[name], f"{percent(share)} of what {counted(count)} held was used.")
            for name, (count, share) in outcomes.efficiencies(jobs).items()
        ],
    }
