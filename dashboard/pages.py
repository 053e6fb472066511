"""What pages share: search, paging, renaming and the reading of forms."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.http import url_has_allowed_host_and_scheme

from dashboard.accounts.models import Project, Shareable
from dashboard.library.models import NAME_LENGTH, Item

ROWS_A_PAGE = 50
UNPROCESSABLE = 422  # The status of a form that comes back with errors.


def status_of(*shown: forms.BaseForm) -> int:
    return UNPROCESSABLE if any(form.errors for form in shown) else 200


def number(text: str) -> int:
    """0 for anything but a whole number that a database can hold."""
    return int(text) if text.isdecimal() and len(text) < 10 else 0


def address(request: HttpRequest) -> str:
    """What goes before the path in a link that is given to others."""
    return settings.PUBLIC_URL or request.build_absolute_uri("/").rstrip("/")


def listing(request: HttpRequest, rows: QuerySet[Any], *searched: str) -> dict[str, Any]:
    """One page of the rows that have each word of the search in one of the searched fields."""
    query = request.GET.get("q", "").replace("\0", "").strip()
    for word in query.split()[:20]:
        rows = rows.filter(Q(*((f"{field}__icontains", word) for field in searched), _connector=Q.OR))
    return {"query": query, "rows": Paginator(rows, ROWS_A_PAGE).get_page(request.GET.get("page"))}


def go_back(request: HttpRequest, otherwise: str) -> HttpResponse:
    """To the page that the form names as its own."""
    target = request.POST.get("next", "")
    return redirect(
        target if url_has_allowed_host_and_scheme(target, None) and target[0] == "/" else otherwise
    )


def rename(request: HttpRequest, named: Item | Project | Shareable) -> HttpResponse:
    try:
        named.name = forms.CharField(max_length=NAME_LENGTH).clean(request.POST.get("name"))
        named.save(update_fields=["name"])
    except forms.ValidationError:
        messages.error(request, f"The name was not changed: it needs 1 to {NAME_LENGTH} characters.")
    return go_back(request, named.get_absolute_url())
