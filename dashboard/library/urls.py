from django.urls import path

from dashboard.library import downloads, uploads, views
from dashboard.library.models import Kind

app_name = "library"
urlpatterns = [
    *(path(f"{kind}s/", views.index, {"kind": kind}, name=kind) for kind in Kind.values),
    path("upload", uploads.upload, name="upload"),
    path("upload/report", uploads.report, name="report"),
    path("library/<key>/", views.item, name="item"),
    path("library/<key>/rename", views.rename, name="rename"),
    path("library/<key>/delete", views.delete, name="delete"),
    path("library/<key>/losses", downloads.losses, name="losses"),
    path("library/<key>/download", downloads.download, name="download"),
]
