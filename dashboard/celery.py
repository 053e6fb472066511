"""The Celery application, configured by the CELERY_ settings."""

from celery import Celery

app = Celery("rackcast", include=["dashboard.runs.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
