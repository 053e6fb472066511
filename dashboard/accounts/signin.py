"""Sign-in links: signed with the installation's key, and good for a week."""

from datetime import timedelta

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.core import signing
from django.urls import reverse

from dashboard.accounts.models import User

LIFETIME = timedelta(days=7)
_SALT = "sign-in"


def owner() -> User:
    """The installation's first account, made when first needed."""
    defaults = {"is_superuser": True, "password": make_password(None)}
    return User.objects.get_or_create(username="owner", defaults=defaults)[0]


def link(user: User) -> str:
    return settings.PUBLIC_URL + reverse("sign-in", args=[signing.dumps(user.pk, salt=_SALT)])


def user_for(token: str) -> User | None:
    try:
        pk = signing.loads(token, salt=_SALT, max_age=LIFETIME)
    except signing.BadSignature:
        return None
    return User.objects.filter(pk=pk, is_active=True).first()
