"""What the address says about how to show a result."""

from typing import TypeVar

from django.http import QueryDict

from dashboard.charts.grouping import Grouping
from scheduler.figures.view import View
from scheduler.model.result import Result

Chosen = TypeVar("Chosen", bound=View)


def chosen(kind: type[Chosen], query: QueryDict, result: Result) -> Chosen:
    """With the grouping as its control shows it, and the workload's dates."""
    grouping = Grouping.of(query, [result])
    # Unless a key is asked for, jobs that belong to nobody are coloured by their kind.
    nobodys = grouping.by not in (query.get("by"), "account", "user")
    given = {"by": grouping.by, "only": grouping.only, "epoch_s": result.summary.get("epoch_s")}
    return kind.model_validate({"colour": "user" if nobodys else "group"} | query.dict() | given)
