"""The charts of a measured log."""

from functools import lru_cache
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.utils.text import capfirst
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import require_safe

from dashboard.accounts import gate
from dashboard.charts.views import figure_response
from dashboard.library import store
from dashboard.library.models import Kind, Version
from dashboard.telemetry import exports, sections
from scheduler.energy.measured import Measured
from scheduler.figures import gpus
from scheduler.figures.view import View
from scheduler.formats.dates import dated
from scheduler.model import units
from scheduler.model.telemetry import METRICS, GpuLog

MOST_READINGS = 256  # Rows in the table of last readings.


def version_of(request: HttpRequest, key: str) -> Version:
    item = gate.viewable_item(request, key)
    if item.kind != Kind.TELEMETRY:
        raise Http404
    return item.latest


@lru_cache(maxsize=2)
def fleet_of(version: Version) -> Measured:
    return Measured(store.model(version))


@require_safe
def charts(request: HttpRequest, key: str) -> HttpResponse:
    version = version_of(request, key)
    fleet = fleet_of(version)
    log, snapshot = fleet.log, fleet.reported_s is not None
    models = sorted({gpu.model for gpu in log.gpus} - {""})
    length = max(gpu.time_s[-1] for gpu in log.gpus)
    facts = [
        *((capfirst(label), count) for label, count in version.counts),
        ("Model" + "s" * (len(models) > 1), ", ".join(models[:3]) + ", …" * (len(models) > 3)),
        (
            "Starts",
            "" if log.epoch_s is None or snapshot else f"{dated(log.epoch_s):%Y-%m-%d %H:%M:%S}",
        ),
        ("Lasts", units.duration(length) if log.timed and not snapshot else ""),
    ]
    context = {
        "section": "telemetry",
        "item": version.item,
        "version": version,
        "timed": log.timed,
        "snapshot": snapshot,
        "dated": log.epoch_s is not None,
        "extent": fleet.span,
        "gpus": sections.of_fleet(fleet) | {"facts": [f for f in facts if f[1]]},
        "columns": [(metric, METRICS[metric].title) for metric in gpus.map_metrics(fleet)],
        "readings": [_last(fleet, n, gpu) for n, gpu in enumerate(log.gpus[:MOST_READINGS])],
        "more_readings": max(0, len(fleet) - MOST_READINGS),
    }
    return render(request, "telemetry/log.html", context)


def _last(fleet: Measured, number: int, gpu: GpuLog) -> dict[str, Any]:
    def shown(metric: str) -> str:
        value, unit = gpu.readings.get(metric, [None])[-1], METRICS[metric].unit
        if value is None:
            return ""
        if metric == "ecc":
            return "On" if value else "Off"
        return units.memory(value) if unit == "MB" else f"{value:,.0f}{' ' * (unit not in '%')}{unit}"

    time = fleet.log.epoch_s is not None and f"{dated(fleet.log.epoch_s + gpu.time_s[-1]):%Y-%m-%d %H:%M:%S}"
    return {
        "name": fleet.name(number),
        "time": time,
        "values": [shown(metric) for metric in gpus.map_metrics(fleet)],
    }


@require_safe
@gzip_page
def figure(request: HttpRequest, key: str, name: str) -> HttpResponse:
    fleet = fleet_of(version_of(request, key))
    if not (build := gpus.builders(fleet).get(name)):
        raise Http404("This log has no such figure.")
    return figure_response(build(fleet, fleet.span, View.model_validate(request.GET.dict())))


@require_safe
def gpu_metrics(request: HttpRequest, key: str) -> HttpResponseBase:
    fleet = fleet_of(version_of(request, key))
    return exports.metrics_csv(request, fleet, fleet.log.epoch_s)
