"""A share link reaches what a run or a study shows, and nothing that changes it."""

from collections.abc import Callable

from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.urls import URLPattern, URLResolver, include, path

from dashboard.accounts import gate, sharing
from dashboard.runs import urls as run_urls
from dashboard.runs import views as run_views
from dashboard.studies import report, start, views

PageView = Callable[[HttpRequest, str], HttpResponseBase]


def _either(of_run: PageView, of_study: PageView) -> PageView:
    return lambda request, key: (of_study if gate.shared_study(key) else of_run)(request, key)


parts: list[URLPattern | URLResolver] = [
    path("status", views.status),
    path("charts/<slug:name>", views.chart),
    path("tables/<slug:name>.<slug:suffix>", views.table),
]
shared: list[URLPattern | URLResolver] = [
    path("", _either(run_views.page, views.page), name="page"),
    path("report.html", _either(report.of_run, report.of_study)),
    *run_urls.parts,
    *parts,
]
owned: list[URLPattern | URLResolver] = [
    path("", views.index, name="list"),
    path("new", start.new, name="new"),
    path("count", start.count, name="count"),
    path("compare", start.compare, name="compare"),
    *sharing.routes(gate.editable_study),
    *(
        path(f"<key>/{view.__name__}", view)
        for view in (views.cancel, views.retry, views.rename, views.delete)
    ),
    path("<key>/", views.page, name="page"),
    path("<key>/report.html", report.of_study),
    path("<key>/", include(parts)),
]
urlpatterns = [
    path("runs/<key>/report.html", report.of_run),
    path("studies/", include((owned, "studies"))),
    path("s/<key>/", include((shared, "shared"))),
]
