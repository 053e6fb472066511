"""What an editor can do to a run and to a study alike: its link, its title and notes, and deleting it."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import URLPattern, path, reverse
from django.views.decorators.http import require_POST, require_safe

from dashboard import addresses, pages
from dashboard.accounts import gate, trash
from dashboard.accounts.models import NOTES_LENGTH, Role, Shareable, link_is_live
from dashboard.library.models import NAME_LENGTH

Finder = Callable[[HttpRequest, str], Shareable]
LIFETIMES = {1: "in a day", 7: "in a week", 30: "in 30 days", 365: "in a year"}


class Description(forms.Form):
    name = forms.CharField(max_length=NAME_LENGTH)
    # A browser counts a line break as one character and sends two.
    notes = forms.CharField(max_length=2 * NOTES_LENGTH, required=False)


def routes(find: Finder) -> list[URLPattern]:
    """`find` is the gate's function for whoever may edit."""
    views = (share, expire, revoke, describe, pages.rename, trash.delete)
    return [path(f"<key>/{view.__name__}", view, {"find": find}) for view in views]


def context(request: HttpRequest, subject: Shareable, key: str) -> dict[str, Any]:
    """For templates/parts/shareable.html."""
    if key != subject.pk:
        return {"subject": subject, "key": key, "shared": True, "can_edit": False}
    address = pages.address(request)
    return {
        "subject": subject,
        "key": key,
        "shared": False,
        "share_url": subject.share_path and address + subject.share_path,
        "only_here": addresses.is_loopback(address),
        "lifetimes": LIFETIMES,
        "notes_length": NOTES_LENGTH,
    }


@require_POST
def share(request: HttpRequest, key: str, find: Finder) -> HttpResponse:
    subject = find(request, key)
    subject.share()
    return render(request, "accounts/share.html", context(request, subject, key))


@require_POST
def expire(request: HttpRequest, key: str, find: Finder) -> HttpResponse:
    subject, days = find(request, key), request.POST.get("days", "")
    if days == "never" or pages.number(days) in LIFETIMES:
        subject.expire(None if days == "never" else timedelta(days=int(days)))
    return render(request, "accounts/share.html", context(request, subject, key))


@require_POST
def revoke(request: HttpRequest, key: str, find: Finder) -> HttpResponse:
    subject = find(request, key)
    subject.revoke()
    if request.POST.get("next") == reverse("accounts:links"):
        messages.success(request, f"The link to “{subject}” no longer works.")
        return redirect("accounts:links")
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


@require_safe
def links(request: HttpRequest) -> HttpResponse:
    gate.member(request, Role.EDITOR)
    shared = [*gate.runs(request).filter(link_is_live()), *gate.studies(request).filter(link_is_live())]
    return render(request, "accounts/links.html", {"subjects": shared, "address": pages.address(request)})
