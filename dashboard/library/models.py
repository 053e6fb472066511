"""An item is a name and a line of versions. A version never changes, so a run can point at it."""

from django.conf import settings
from django.db import models
from django.shortcuts import get_object_or_404
from django.urls import reverse

from dashboard import records

MODEL_FILE = "model.json"
NAME_LENGTH = 200


class Kind(models.TextChoices):
    WORKLOAD = "workload"
    SITE = "site"
    TARIFF = "tariff"
    TELEMETRY = "telemetry"


class Item(models.Model):
    id = models.CharField(primary_key=True, max_length=12, default=records.new_id)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="items")
    kind = models.CharField(max_length=16, choices=Kind)
    name = models.CharField(max_length=NAME_LENGTH)
    listed = models.BooleanField(default=True)  # False once deleted, while runs still use it.
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ["-updated_at"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("library:item", args=[self.pk])

    @property
    def latest(self) -> "Version":
        return self.versions.all()[0]

    def version(self, number: str | None) -> "Version":
        """The one that an address names, else the latest."""
        if not number:
            return self.latest
        return get_object_or_404(
            self.versions, number=number if number.isdecimal() and len(number) < 9 else 0
        )


class Version(models.Model):
    """Its folder holds the model as our JSON, and the files that it was read from."""

    id = models.CharField(primary_key=True, max_length=12, default=records.new_id)
    item = models.ForeignKey(Item, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    facts = models.JSONField()  # The import report, as `rackcast inspect --json` gives it.
    file_names = models.JSONField()  # As the user spelled them; in storage the files are numbered.
    digest = models.CharField(max_length=64, db_index=True)  # Of the files' names and bytes.
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["item", "number"], name="one_version_a_number")]

    def __str__(self) -> str:
        return self.item.name if self.number == 1 else f"{self.item.name} (version {self.number})"

    def get_absolute_url(self) -> str:
        return f"{self.item.get_absolute_url()}?version={self.number}"

    @property
    def folder(self) -> str:
        return f"library/{self.pk}"

    @property
    def counts(self) -> list[tuple[str, str]]:
        """What it holds, as (label, number) to show."""
        return [
            (label + "s" * (count != 1), f"{count:,}")
            for label in ("job", "node", "core", "GPU", "rate", "sample")
            if (count := self.facts.get(f"{label.lower()}s"))
        ]

    def model_json(self) -> bytes:
        return records.read_file(self.folder, MODEL_FILE)
