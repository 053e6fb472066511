"""Slurm's tree of accounts, and each user's fair-share factor over time."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np
import polars as pl

from scheduler.figures import series, style
from scheduler.figures.style import Figure
from scheduler.figures.view import View
from scheduler.model.result import Result
from scheduler.model.slurm.accounts import Accounts
from scheduler.model.slurm.config import ROOT, Association, Slurm
from scheduler.model.slurm.notation import PARENT

MOST_ROWS = 24
Name = tuple[str, str]  # An account, and a user in it or nothing.


def _used(result: Result) -> list[tuple[str, str, float]]:
    """Core-seconds by account and user, the most first."""
    used = result.jobs.group_by("account", "user").agg(used=(pl.col("cores") * pl.col("run_s")).sum())
    return used.sort("used", "account", "user", descending=[True, False, False]).rows()


class _Tree:
    def __init__(self, result: Result) -> None:
        config = result.site.slurm or Slurm()
        accounts = Accounts(config)
        self.children: dict[Name, dict[Name, int]] = defaultdict(dict)  # With their shares.
        self.used = Counter[Name]()
        for each in config.associations:
            self._add(([each] if each.user else []) + accounts.upward(each.account), 0)
        for account, user, seconds in _used(result):
            self._add(accounts.line(user, account), round(seconds))

    def _add(self, line: list[Association], seconds: int) -> None:
        names = [(each.account, each.user) for each in line]
        for association, name, parent in zip(line, names, names[1:], strict=False):
            self.children[parent].setdefault(name, association.get("Fairshare"))
        self.used.update(dict.fromkeys(names, seconds))

    def divided(self, name: Name) -> int:
        """The children of an account with Fairshare=parent count as its parent's."""
        own = self.children[name].items()
        return sum(shares if shares != PARENT else self.divided(child) for child, shares in own)

    def rows(
        self, name: Name, part: float, divided: int, depth: int
    ) -> Iterator[tuple[Name, int, float | None]]:
        """All below an account, each with its depth and its part of the cluster, if it has one of its own."""
        for child, shares in sorted(self.children[name].items(), key=lambda pair: -self.used[pair[0]]):
            own = part * shares / divided if divided else 0
            yield child, depth, None if shares == PARENT else own
            below = (part, divided) if shares == PARENT else (own, self.divided(child))
            yield from self.rows(child, *below, depth + 1)


def account_tree(result: Result, view: View) -> Figure:
    tree, root = _Tree(result), (ROOT, "")
    rows = [row for row in tree.rows(root, 1, tree.divided(root), 0) if tree.used[row[0]] or not row[0][1]]
    # An account has used at least as much as anything below it, so it is kept if that is.
    kept = sorted(rows, key=lambda row: (-tree.used[row[0]], row[1]))[:MOST_ROWS]
    rows = [row for row in rows if row in kept]
    names = [style.label(user or account, 14 if view.narrow else 24) for (account, user), _, _ in rows]
    bars: dict[str, tuple[list[float | None], str]] = {
        "Its share": ([None if part is None else 100 * part for _, _, part in rows], style.NEUTRAL),
        "Core-hours used": (
            [100 * tree.used[name] / (tree.used[root] or 1) for name, _, _ in rows],
            style.BLUE,
        ),
    }
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "name": title,
            "x": values,
            "y": list(range(len(rows))),
            "marker": {"color": colour},
            "hovertext": [
                f"{name}<br>{title}: {value or 0:.1f}%" for name, value in zip(names, values, strict=True)
            ],
            "hoverinfo": "text",
        }
        for title, (values, colour) in bars.items()
    ]
    left = 24 + max((12 * row[1] + 7 * len(name) for row, name in zip(rows, names, strict=True)), default=0)
    # Tick labels cannot be indented.
    labels = [
        {"text": name if user else f"<b>{name}</b>", "x": 0, "xref": "paper", "xanchor": "left", "y": at}
        | {"xshift": 8 + 12 * depth - left, "showarrow": False}
        for at, (((_, user), depth, _), name) in enumerate(zip(rows, names, strict=True))
    ]
    top = style.legend_height(view, traces) + 8
    layout = style.layout(
        view,
        top + 22 * len(rows) + 28,
        xaxis=style.axis(view, ticksuffix="%", rangemode="tozero"),
        yaxis=style.axis(view, range=[len(rows) - 0.5, -0.5], visible=False),
        annotations=labels,
        bargap=0.3,
        margin={"l": left, "r": 16, "t": top, "b": 28},
    )
    return {"data": traces, "layout": layout}


def fair_share(result: Result, view: View) -> Figure:
    """Of the users who used most."""
    window, samples = view.window(result, 2), result.schedule.shares
    accounts = Accounts(result.site.slurm or Slurm())
    busiest = [accounts.line(user, account)[0] for account, user, _ in _used(result)[: len(style.SERIES)]]
    users = Counter(each.user for each in busiest)
    traces, readings = [], []
    for each, colour in zip(busiest, style.SERIES, strict=False):
        own = samples.filter(account=each.account, user=each.user).unique(
            "time_s", keep="first", maintain_order=True
        )
        if len(own):
            name = style.label(each.user + f" in {each.account}" * (users[each.user] > 1), 28)
            times, factors = own["time_s"].to_numpy(), own["factor"].to_numpy()
            edges = np.append(times, max(times[-1], result.summary["last_end_s"] or 0))
            traces.append(series.line(name, edges, factors, colour))
            readings.append((name, series.resampled(edges, factors, window), "{:.2f}".format))
    hover = [series.hover(window, readings)] if readings else []
    return series.chart(view, window, 160, [*traces, *hover], range=[0, 1.04], dtick=0.25)
