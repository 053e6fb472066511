"""People, and what they can show to others."""

import secrets

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.urls import reverse

from dashboard.library.models import NAME_LENGTH

NOTES_LENGTH = 10_000


class User(AbstractUser):
    """Our own class from the start, because Django cannot swap it in later."""


class Shareable(models.Model):
    """A page with a title and notes, which anyone who has its token may read."""

    name = models.CharField(max_length=NAME_LENGTH)
    notes = models.TextField(blank=True)
    token = models.CharField(max_length=32, unique=True, null=True, blank=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        raise NotImplementedError

    @property
    def share_path(self) -> str | None:
        return reverse("shared:page", args=[self.token]) if self.token else None

    def share(self) -> str:
        """The link's path. It stays the same until it is revoked."""
        type(self)._default_manager.filter(pk=self.pk, token=None).update(token=secrets.token_urlsafe(24))
        self.refresh_from_db(fields=["token"])
        return str(self.share_path)

    def revoke(self) -> None:
        self.token = None
        self.save(update_fields=["token"])
