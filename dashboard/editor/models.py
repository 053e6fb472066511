"""A draft is a tree of steps. None is ever changed or removed, so a tab can always name the one it shows."""

from django.db import models
from django.urls import reverse

from dashboard import records
from dashboard.accounts.owned import Owned
from dashboard.library.models import NAME_LENGTH, Item, Kind, Version


class Draft(Owned):
    id = models.CharField(primary_key=True, max_length=12, default=records.new_id)
    kind = models.CharField(max_length=16, choices=Kind)
    name = models.CharField(max_length=NAME_LENGTH)  # Until it is first saved; then the item's counts.
    item = models.ForeignKey(Item, models.CASCADE, null=True, related_name="drafts")
    base = models.ForeignKey(Version, models.CASCADE, null=True, related_name="+")  # Step 0, if any.
    head = models.PositiveIntegerField(default=0)
    saved_step = models.PositiveIntegerField(default=0)
    saved_number = models.PositiveIntegerField(default=0)  # The version that `saved_step` equals.
    seen_number = models.PositiveIntegerField(default=0)  # The item's latest version at that time.
    typed = models.JSONField(default=dict)  # Source text that is not applied yet.
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ["-updated_at"]

    def __str__(self) -> str:
        return self.item.name if self.item else self.name

    def get_absolute_url(self) -> str:
        return reverse("editor:page", args=[self.pk])

    @property
    def unsaved(self) -> bool:
        return self.head != self.saved_step or bool(self.typed)


UNSAVED = ~models.Q(head=models.F("saved_step"), typed={})


class Step(models.Model):
    draft = models.ForeignKey(Draft, models.CASCADE, related_name="steps")
    number = models.PositiveIntegerField()
    parent = models.PositiveIntegerField(null=True)
    label = models.CharField(max_length=NAME_LENGTH)
    patch = models.BinaryField()
    # After an edit of the source: which view it was, and its files as typed, comments and all.
    view = models.CharField(max_length=32, blank=True)
    files = models.BinaryField(default=b"")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["draft", "number"], name="one_step_a_number")]

    def __str__(self) -> str:
        return self.label
