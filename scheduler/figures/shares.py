"""Where the whole run's energy went."""

from collections.abc import Sequence

from scheduler.analysis.breakdown import energy_by
from scheduler.figures import style
from scheduler.figures.colouring import colouring, user_name
from scheduler.figures.style import Figure
from scheduler.figures.view import View
from scheduler.model import units
from scheduler.model.result import Result

MOST = 8
Share = tuple[str, float, str]  # A safe label, joules, a colour.


def energy_by_use(result: Result, view: View) -> Figure:
    summary = result.summary
    facility = (summary["facility_energy_j"] or summary["energy_j"]) - summary["energy_j"]
    shares = [
        ("Jobs", summary["jobs_energy_j"], style.BLUE),
        ("Idle", summary["idle_energy_j"], style.NEUTRAL),
        ("Overhead", summary["overhead_energy_j"], style.NEUTRAL),
        ("Cooling and losses", facility, style.SKY),
    ]
    return _bars(view, [share for share in shares if share[1]], summary["energy_j"] + facility, "all energy")


def energy_by_user(result: Result, view: View) -> Figure:
    users = energy_by(result, "user")
    colours = colouring(result, "user")
    tints = dict(zip(colours.names, colours.colours, strict=True))
    shares = []
    for user, joules in users.head(MOST).select("user", "energy_j").iter_rows():
        name = user_name(user) if user else "No user"
        shares.append((name, joules or 0, tints.get(name, style.NEUTRAL)))
    if len(users) > MOST:
        shares.append((f"{len(users) - MOST:,} others", users["energy_j"][MOST:].sum(), style.NEUTRAL))
    return _bars(view, shares, result.summary["jobs_energy_j"], "jobs' energy")


def energy_by_job(result: Result, view: View) -> Figure:
    jobs = result.jobs.with_row_index().select("index", "job_id", "energy_j").drop_nulls()
    top = jobs.top_k(MOST, by="energy_j").sort("energy_j", "index", descending=[True, False])
    colours = colouring(result, "user")
    shares = [
        (f"Job {style.label(job, 18)}", joules, colours.colours[colours.of_job[row]])
        for row, job, joules in top.iter_rows()
    ]
    figure = _bars(view, shares, result.summary["jobs_energy_j"], "jobs' energy")
    figure["data"][0]["customdata"] = top["job_id"].to_list()
    return figure


def _bars(view: View, shares: Sequence[Share], whole: float, of: str) -> Figure:
    rows = list(range(len(shares)))
    joules = [share[1] for share in shares]
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": joules,
        "y": rows,
        "width": 0.62,
        "marker": {"color": [share[2] for share in shares]},
        "text": [units.energy(amount) for amount in joules],
        "textposition": "outside",
        "textfont": {"color": style.theme(view).ink},
        "cliponaxis": False,
        "hovertext": [f"{name}: {amount / (whole or 1):.1%} of {of}" for name, amount, _ in shares],
        "hoverinfo": "text",
    }
    names = [share[0] for share in shares]
    yaxis = style.axis(
        view,
        range=[len(rows) - 0.5, -0.5],
        tickvals=rows,
        ticktext=names,
        automargin=True,
        showgrid=False,
        ticklabelstandoff=6,
    )
    layout = style.layout(
        view,
        26 * len(rows) + 12,
        xaxis=style.axis(view, visible=False, range=[0, max([1, *joules])]),
        yaxis=yaxis,
        margin={"l": 8, "r": 72, "t": 4, "b": 8},
        showlegend=False,
    )
    return {"data": [trace], "layout": layout}
