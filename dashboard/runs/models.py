"""A run's row is the truth about it; a queue message carries only its id."""

import secrets
from functools import lru_cache, partial

from django.conf import settings
from django.db import models
from django.http import Http404
from django.urls import reverse

from dashboard import records
from dashboard.library.models import NAME_LENGTH, Version
from scheduler.model import storage
from scheduler.model.result import Result
from scheduler.model.site import Site


class State(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    REFUSED = "refused"  # Its inputs cannot be simulated, or not within the limits: the user can mend that.
    FAILED = "failed"  # A fault of ours or of the machine.
    CANCELLED = "cancelled"


ACTIVE = (State.QUEUED, State.RUNNING)


class Run(models.Model):
    id = models.CharField(primary_key=True, max_length=12, default=records.new_id)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="runs")
    name = models.CharField(max_length=NAME_LENGTH)

    workload = models.ForeignKey(Version, models.PROTECT, related_name="+")
    # With neither a site nor a number of one-core nodes, the site is the workload's own.
    site = models.ForeignKey(Version, models.PROTECT, related_name="+", null=True)
    nodes = models.PositiveIntegerField(null=True)
    tariff = models.ForeignKey(Version, models.PROTECT, related_name="+", null=True)
    policy = models.CharField(max_length=200, blank=True)  # Empty: the one that the input names.
    overrides = models.JSONField(default=dict)  # The settings that the user changed, as typed.
    resolved = models.JSONField(default=dict)  # Every setting that follows from the above.

    state = models.CharField(max_length=16, choices=State, default=State.QUEUED, db_index=True)
    attempt = models.PositiveIntegerField(default=0)  # Counts claims, and so names the current one.
    crashes = models.PositiveIntegerField(default=0)
    jobs_done = models.PositiveIntegerField(default=0)
    jobs_total = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)
    summary = models.JSONField(default=dict)
    rackcast_version = models.CharField(max_length=40, blank=True)

    created_at = models.DateTimeField(auto_now_add=True)
    heartbeat_at = models.DateTimeField(null=True)  # When it was last sent to the queue or seen running.
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("runs:page", args=[self.pk])

    @property
    def active(self) -> bool:
        return self.state in ACTIVE

    @property
    def site_name(self) -> str:
        if self.nodes:
            return Site.of_nodes(self.nodes).name
        return str(self.site or "its own site")

    @property
    def took_s(self) -> float | None:
        return (
            (self.finished_at - self.started_at).total_seconds()
            if self.started_at and self.finished_at
            else None
        )

    @property
    def folder(self) -> str:
        return f"runs/{self.pk}"

    @property
    def result_folder(self) -> str:
        """One for each attempt, so that a worker given up for dead cannot write into its successor's."""
        return f"{self.folder}/{self.attempt}"

    def result(self) -> Result:
        if self.state != State.DONE:
            raise Http404("This run has no result.")
        return _load_result(self.result_folder)


@lru_cache(maxsize=4)
def _load_result(folder: str) -> Result:
    return storage.load(partial(records.read_file, folder))


def new_token() -> str:
    return secrets.token_urlsafe(24)


class Share(models.Model):
    """A read-only link to one run. Deleting the row revokes it."""

    token = models.CharField(primary_key=True, max_length=32, default=new_token)
    run = models.ForeignKey(Run, models.CASCADE, related_name="shares")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"A link to {self.run}"

    def get_absolute_url(self) -> str:
        return reverse("shared:page", args=[self.token])
