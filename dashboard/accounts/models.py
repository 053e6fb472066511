"""People."""

from django.contrib.auth.models import AbstractUser


class User(AbstractUser):
    """Our own class from the start, because Django cannot swap it in later."""
