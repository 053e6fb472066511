"""What every object of a project has, and what those that can be deleted have besides."""

from typing import TYPE_CHECKING, NamedTuple

from django.conf import settings
from django.db import models

if TYPE_CHECKING:
    from dashboard.accounts.models import Project, User


class Maker(NamedTuple):
    """Who makes an object, and where."""

    owner: "User"
    project: "Project"


class Owned(models.Model):
    """The project says who may reach it. The owner made it, and it counts against their limits."""

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    project = models.ForeignKey("accounts.Project", models.PROTECT, related_name="+")

    class Meta:
        abstract = True

    @property
    def maker(self) -> Maker:
        return Maker(self.owner, self.project)


class Deletable(Owned):
    deleted_at = models.DateTimeField(null=True, db_index=True)  # Set while it is in the bin.

    class Meta:
        abstract = True
