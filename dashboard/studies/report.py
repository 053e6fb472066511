"""One HTML file that holds a page, its charts in light and dark, and all that draws them."""

import io
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from django.contrib.staticfiles import finders
from django.http import FileResponse, Http404, HttpRequest
from django.template.loader import render_to_string
from django.utils.text import capfirst, slugify
from django.views.decorators.http import require_safe

from dashboard.accounts import gate
from dashboard.accounts.models import Shareable
from dashboard.runs import setting_specs
from dashboard.studies import views
from scheduler.analysis.headlines import headlines
from scheduler.figures.catalogue import figures
from scheduler.figures.style import Figure
from scheduler.figures.view import View
from scheduler.model.telemetry import METRICS
from scheduler.model.version import __version__

STYLES = ("rackcast.css", "charts/result.css", "runs/runs.css", "studies/studies.css", "studies/save.css")
SCRIPTS = ("plotly/plotly.min.js", "studies/save.js", "studies/offline.js")
TITLES = {
    "gantt": "Schedule",
    "queue": "Jobs waiting and running",
    "gpu_map": "Utilisation of each GPU",
    **{f"gpu_{name}": f"GPUs: {metric.title}" for name, metric in METRICS.items()},
    "energy_by_use": "Where the energy went",
    "energy_by_job": "Jobs that used most energy",
}


@require_safe
def of_run(request: HttpRequest, key: str) -> FileResponse:
    run = gate.viewable_run(request, key)
    result = run.result()
    charts = {name: partial(build, result) for name, build in figures(result).items()}
    context = {
        "body": "studies/run_report.html",
        "run": run,
        "result": result,
        "assumed": result.assumed,
        "headlines": headlines(result),
        "used": setting_specs.used(run),
        "sections": [
            {
                "name": name,
                "title": TITLES.get(name, capfirst(name.replace("_", " "))),
                "estimated": name.startswith(("gpu_", "outlet_")),
                "powered": any(word in name for word in ("power", "energy", "temp")),
            }
            for name in charts
        ],
    }
    return _file(run, context, charts)


@require_safe
def of_study(request: HttpRequest, key: str) -> FileResponse:
    study = gate.viewable_study(request, key)
    shown = views.reading(request, study)
    if shown.outcome.state == "running":
        raise Http404("This study has no result yet.")
    return _file(study, {"body": shown.template, **shown.context()}, shown.charts())


def _file(
    subject: Shareable, context: dict[str, Any], charts: Mapping[str, Callable[[View], Figure]]
) -> FileResponse:
    drawn = {name: [build(View(dark=dark)) for dark in (False, True)] for name, build in charts.items()}
    context |= {
        "subject": subject,
        "shared": True,
        "offline": True,
        "version": __version__,
        # With no "<" left in it, nothing that a user wrote can end the script element.
        "figures": msgspec.json.encode(drawn).decode().replace("<", r"\u003c"),
        "styles": map(_static, STYLES),
        "scripts": [_static(name).replace("</script", r"<\/script") for name in SCRIPTS],
    }
    page = render_to_string("studies/report.html", context).encode()
    return FileResponse(
        io.BytesIO(page), as_attachment=True, filename=f"{slugify(subject.name)[:80] or 'report'}.html"
    )


def _static(name: str) -> str:
    return Path(str(finders.find(name))).read_text(encoding="utf-8")
