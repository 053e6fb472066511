"""The one Group by and filter control. The address holds its choices: `by=KEY` and `only=KEY:VALUE`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.http import QueryDict

from scheduler.analysis import groups
from scheduler.figures.by_group import offered
from scheduler.model.result import Result


class Chip(NamedTuple):
    text: str
    without: str  # The query that drops it.


@dataclass(frozen=True)
class Grouping:
    """What `charts/grouping.html` shows. Its links keep the rest of the address."""

    keys: dict[str, str]
    by: str
    only: groups.Only
    query: QueryDict

    @classmethod
    def of(cls, query: QueryDict, results: Sequence[Result]) -> "Grouping":
        varied = {key for result in results for key in offered(result)}
        keys = {key: title for key, title in groups.KEYS.items() if key in varied or key == query.get("by")}
        by = query.get("by", "")
        return cls(keys, by if by in keys else groups.usual(keys), groups.parse(query.getlist("only")), query)

    @property
    def title(self) -> str:
        return groups.KEYS[self.by]

    @property
    def options(self) -> list[tuple[str, str, str]]:
        """Each key, its label, and the query that groups by it."""
        return [(key, title, self._link(key, self.only)) for key, title in self.keys.items()]

    @property
    def chips(self) -> list[Chip]:
        return [
            Chip(
                f"{groups.KEYS[key]}: {groups.label(key, value)}",
                self._link(self.by, tuple(pair for pair in self.only if pair != (key, value))),
            )
            for key, value in self.only
        ]

    def narrowed(self, value: str) -> str:
        """The query that keeps only one of the present groups."""
        return self._link(self.by, (*(pair for pair in self.only if pair[0] != self.by), (self.by, value)))

    def _link(self, by: str, only: groups.Only) -> str:
        query = self.query.copy()
        query["by"] = by
        query.setlist("only", [f"{key}:{value}" for key, value in only])
        return f"?{query.urlencode(safe=':')}"
