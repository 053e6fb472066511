"""`under_run` answers under a run's own address and its share link."""

from django.urls import path

from dashboard.accounts import gate, trash
from dashboard.telemetry import calibrating, exports, logs, of_run

app_name = "telemetry"
urlpatterns = [
    path("library/<key>/gpus/", logs.charts, name="charts"),
    path("library/<key>/gpus/figures/<slug:name>", logs.figure),
    path(f"library/<key>/gpus/{exports.NAME}", logs.gpu_metrics),
    path("library/<key>/calibrate/", calibrating.page, name="calibrate"),
    path("library/<key>/calibrate/figures/<slug:name>", calibrating.figure),
    path("gpu-types/<key>/delete", trash.delete, {"find": gate.editable_gpu_type}, name="delete"),
]
under_run = [
    path("events", of_run.event_log),
    path("run.sqlite", of_run.sqlite),
    path(exports.NAME, of_run.gpu_metrics),
    *(path(f"gpu-{of}.csv", of_run.idle_hours, {"of": of}) for of in ("jobs", "users")),
]
