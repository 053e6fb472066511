"""Included under both a run's own address and its share link, so the page's links are relative."""

from django.urls import path

from dashboard.charts import downloads, views
from dashboard.telemetry.urls import under_run

urlpatterns = [
    path("figures/<slug:name>", views.figure),
    path("table", views.job_table),
    path("job", views.job_panel),
    path("job-at", views.job_at_point),
    *under_run,
    *(path(f"groups.{suffix}", downloads.of_groups, {"suffix": suffix}) for suffix in ("csv", "tex")),
    *(path(name, downloads.download, {"name": name}) for name in downloads.NAMES),
]
