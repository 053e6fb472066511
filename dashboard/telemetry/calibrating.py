"""Fitting a GPU type to a log, and saving it."""

from functools import lru_cache
from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import require_http_methods, require_safe

from dashboard import pages
from dashboard.accounts import gate
from dashboard.charts.views import figure_response
from dashboard.library.models import NAME_LENGTH, Version
from dashboard.telemetry.logs import fleet_of, version_of
from dashboard.telemetry.models import FIGURES, GpuType
from dashboard.telemetry.sections import MOST_HOSTS
from scheduler.analysis.calibration import PARTS, Calibration, calibrate, likeliest
from scheduler.figures.calibration import builders
from scheduler.figures.view import View
from scheduler.model.errors import InputError


class TypeForm(forms.Form):
    name = forms.CharField(max_length=NAME_LENGTH, help_text="As the site editor will list it.")
    model = forms.CharField(max_length=NAME_LENGTH, help_text="As jobs ask for it, such as H100.")


@lru_cache(maxsize=4)
def _fit(version: Version, number: int) -> Calibration:
    return calibrate(fleet_of(version).log, number)


def _chosen(request: HttpRequest, version: Version) -> int:
    fleet, number = fleet_of(version), View.model_validate(request.GET.dict()).gpu
    return number if number is not None and number < len(fleet) else likeliest(fleet.log)


@require_http_methods(["GET", "POST"])
def page(request: HttpRequest, key: str) -> HttpResponse:
    version = version_of(request, key)
    if request.method == "POST":
        gate.maker(request)
    fleet, number = fleet_of(version), _chosen(request, version)
    context: dict[str, Any] = {
        "section": "telemetry",
        "item": version.item,
        "number": number,
        "names": [fleet.name(n) for n in range(min(len(fleet), MOST_HOSTS))],
    }
    try:
        fit = _fit(version, number)
    except InputError as error:
        status = pages.UNPROCESSABLE if request.method == "POST" else 200
        return render(request, "telemetry/calibrate.html", context | {"refusal": str(error)}, status=status)
    initial = {
        "name": (fit.gpu.model or version.item.name)[:NAME_LENGTH],
        "model": fit.gpu.model,
    }
    form = TypeForm(pages.posted(request), initial=initial)
    if form.is_valid():
        saved = GpuType.objects.create(
            **gate.maker(request)._asdict(),
            error_w=fit.power.held_out_error,
            error_c=fit.temperature and fit.temperature.held_out_error,
            **{name: getattr(fit.gpu, name) for name in FIGURES} | form.cleaned_data,
        )
        messages.success(request, f"Saved “{saved}”. The site editor now offers it among its GPUs.")
        return redirect("library:telemetry")
    context |= {
        "fit": fit,
        "parts": PARTS,
        "form": form,
        "extent": (float(fit.time_s[0]), float(fit.until_s[-1])),
    }
    return render(request, "telemetry/calibrate.html", context, status=pages.status_of(form))


@require_safe
@gzip_page
def figure(request: HttpRequest, key: str, name: str) -> HttpResponse:
    version = version_of(request, key)
    try:
        build = builders(_fit(version, _chosen(request, version)))[name]
    except (InputError, KeyError):
        raise Http404("This log has no such figure.") from None
    return figure_response(build(View.model_validate(request.GET.dict())))
