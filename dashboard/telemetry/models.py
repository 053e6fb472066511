"""A GPU's figures as fitted to a log. A site copies them, so deleting a type changes no site."""

from django.db import models

from dashboard import records
from dashboard.accounts.owned import Deletable
from dashboard.library.models import NAME_LENGTH
from scheduler.model.site import Gpu

FIGURES = ("model", "memory_mb", "idle_w", "peak_w", "base_c", "c_per_w", "lag_s")


class GpuType(Deletable):
    id = models.CharField(primary_key=True, max_length=12, default=records.new_id)
    name = models.CharField(max_length=NAME_LENGTH)
    model = models.CharField(max_length=NAME_LENGTH)  # What jobs ask for.
    memory_mb = models.FloatField(null=True)
    idle_w = models.FloatField()
    peak_w = models.FloatField()
    base_c = models.FloatField(null=True)
    c_per_w = models.FloatField(null=True)
    lag_s = models.FloatField(null=True)
    # Root mean square errors, on parts of the log that the fit did not see.
    error_w = models.FloatField(null=True)
    error_c = models.FloatField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return self.name

    def gpu(self, count: int = 1) -> Gpu:
        return Gpu(count, **{name: getattr(self, name) for name in FIGURES})
