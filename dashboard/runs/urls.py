"""A share link reaches a run's page and its `parts`, and nothing else."""

from django.urls import URLPattern, URLResolver, include, path

from dashboard.accounts import gate
from dashboard.play import views as play
from dashboard.runs import histories, start, views
from dashboard.sharing import views as sharing

parts: list[URLPattern | URLResolver] = [
    path("progress", views.progress, name="progress"),
    path("play", play.page, name="play"),
    path("play-instant", play.instant),
    path("", include("dashboard.charts.urls")),
]
owned: list[URLPattern | URLResolver] = [
    path("", views.index, name="list"),
    path("new", start.new, name="new"),
    path("history", histories.show, name="history"),
    path("<key>/cancel", views.cancel, name="cancel"),
    path("<key>/repair", views.repair, name="repair"),
    path("<key>/what-if", start.what_if, name="what-if"),
    path("<key>/play-beside", play.beside),
    *sharing.routes(gate.editable_run),
    path("<key>/", views.page, name="page"),
    path("<key>/", include(parts)),
]
