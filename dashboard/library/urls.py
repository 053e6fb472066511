from django.urls import path

from dashboard.library import columns, downloads, uploads, views
from dashboard.library.models import Kind
from dashboard.telemetry import logs

app_name = "library"
urlpatterns = [
    *(
        path(f"{kind}s/", views.index, {"kind": kind}, name=kind)
        for kind in Kind.values
        if kind != "telemetry"
    ),
    path("telemetry/", logs.index, name="telemetry"),
    path("upload", uploads.upload, name="upload"),
    path("upload/columns", columns.preview, name="columns"),
    path("upload/report", uploads.report, name="report"),
    path("uploads/<key>/", uploads.progress, name="progress"),
    path("uploads/<key>/cancel", uploads.cancel),
    path("library/<key>/", views.item, name="item"),
    path("library/<key>/rename", views.rename, name="rename"),
    path("library/<key>/delete", views.delete, name="delete"),
    path("library/<key>/losses", downloads.losses, name="losses"),
    path("library/<key>/download", downloads.download, name="download"),
]
