"""Why jobs waited: the totals on a result's page, and one job's account in its panel."""

from typing import Any

from scheduler.analysis import waiting
from scheduler.analysis.groups import Only
from scheduler.figures import filtered
from scheduler.figures.gantt import explained
from scheduler.figures.memo import per_result
from scheduler.figures.style import clock
from scheduler.model.calendar import Calendar
from scheduler.model.causes import TITLES
from scheduler.model.result import Result

MOST_NAMED = 6
_FACTORS = {"priority": "In all", "fairshare": "Fair share", "size": "Job size", "qos": "QOS", "tres": "TRES"}


@per_result
def of_run(result: Result, only: Only) -> dict[str, Any] | None:
    shares = waiting.totals(filtered.counting(result, only))
    found = waiting.bottleneck(result, shares)
    if found is None:
        return None
    causes = [row | {"title": TITLES[row["cause"]]} for row in shares.iter_rows(named=True)]
    jobs = result.jobs.select("job_id", "wait_s").filter(filtered.kept(result, only)) if only else result.jobs
    longest = jobs["job_id"][jobs["wait_s"].arg_max() or 0]
    return {"bottleneck": found, "causes": causes, "longest": longest}


def of_job(result: Result, row: int, calendar: Calendar | None) -> dict[str, Any]:
    parts = explained(result, row)
    shares = waiting.totals(result, row)
    return {
        "causes": [cause | {"title": TITLES[cause["cause"]]} for cause in shares.iter_rows(named=True)],
        "priority": [
            (_FACTORS.get(name, name.capitalize()), value)
            for name, value in waiting.priority(result, row).items()
        ],
        "intervals": [
            {
                "title": part.title,
                "start": clock(part.start_s, calendar),
                "length_s": part.end_s - part.start_s,
                "jobs": result.jobs["job_id"].gather(part.in_the_way[:MOST_NAMED]).to_list(),
                "more": len(part.in_the_way) > MOST_NAMED,
            }
            for part in parts
        ],
        "rest_s": result.jobs["start_s"][row] - parts[-1].end_s if parts else 0,
    }
