"""What the owner of a run or a study can do about its link, its title and its notes."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import URLPattern, path
from django.views.decorators.http import require_POST

from dashboard import addresses, pages
from dashboard.accounts.models import NOTES_LENGTH, Shareable
from dashboard.library.models import NAME_LENGTH

Finder = Callable[[HttpRequest, str], Shareable]


class Description(forms.Form):
    name = forms.CharField(max_length=NAME_LENGTH)
    # A browser counts a line break as one character and sends two.
    notes = forms.CharField(max_length=2 * NOTES_LENGTH, required=False)


def routes(find: Finder) -> list[URLPattern]:
    """`find` is the gate's function for whoever may edit."""
    return [path(f"<key>/{view.__name__}", view, {"find": find}) for view in (share, revoke, describe)]


def context(request: HttpRequest, subject: Shareable, key: str) -> dict[str, Any]:
    """For templates/parts/shareable.html."""
    if key != subject.pk:
        return {"subject": subject, "key": key, "shared": True}
    address = settings.PUBLIC_URL or request.build_absolute_uri("/").rstrip("/")
    return {
        "subject": subject,
        "key": key,
        "shared": False,
        "share_url": subject.share_path and address + subject.share_path,
        "only_here": addresses.is_loopback(address),
        "notes_length": NOTES_LENGTH,
    }


@require_POST
def share(request: HttpRequest, key: str, find: Finder) -> HttpResponse:
    subject = find(request, key)
    subject.share()
    return render(request, "accounts/share.html", context(request, subject, key))


@require_POST
def revoke(request: HttpRequest, key: str, find: Finder) -> HttpResponse:
    subject = find(request, key)
    subject.revoke()
    return render(request, "accounts/share.html", context(request, subject, key))


@require_POST
def describe(request: HttpRequest, key: str, find: Finder) -> HttpResponse:
    subject, form = find(request, key), Description(request.POST)
    form.is_valid()
    for name, text in form.cleaned_data.items():
        setattr(subject, name, text)
    subject.save(update_fields=list(form.cleaned_data))
    if "name" in form.errors:
        messages.error(request, f"The title was not changed: it needs 1 to {NAME_LENGTH} characters.")
    if "notes" in form.errors:
        messages.error(request, f"The notes were not changed: they may have {NOTES_LENGTH:,} characters.")
    return pages.go_back(request, subject.get_absolute_url())
