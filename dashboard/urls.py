"""Every address. A run's page and its charts answer under its id and under each share token."""

from django.urls import include, path

from dashboard.runs import start
from dashboard.runs.urls import owned

urlpatterns = [
    path("", start.home, name="home"),
    path("", include("dashboard.accounts.urls")),
    path("examples/<slug>/run", start.example, name="example"),
    path("", include("dashboard.api.urls")),
    path("", include("dashboard.library.urls")),
    path("", include("dashboard.telemetry.urls")),
    path("", include("dashboard.editor.urls")),
    path("runs/", include((owned, "runs"))),
    path("", include("dashboard.studies.urls")),
]
