"""The page on which tokens are made and revoked."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from dashboard import pages
from dashboard.accounts import gate
from dashboard.api import models


class TokenForm(forms.Form):
    name = forms.CharField(
        label="What is it for?",
        max_length=100,
        widget=forms.TextInput({"placeholder": "Nightly capacity report", "autocomplete": "off"}),
    )


@never_cache
@require_http_methods(["GET", "POST"])
def index(request: HttpRequest) -> HttpResponse:
    form, secret = TokenForm(request.POST if request.method == "POST" else None), ""
    if form.is_valid():
        # Shown in this answer alone: a redirect would have to keep it in the session.
        form, secret = TokenForm(), models.issue(gate.user(request), form.cleaned_data["name"])
    context = {
        "section": "api",
        "form": form,
        "secret": secret,
        "tokens": gate.tokens(request),
        "address": settings.PUBLIC_URL or request.build_absolute_uri("/").rstrip("/"),
    }
    return render(request, "api/tokens.html", context, status=pages.UNPROCESSABLE if form.errors else 200)


@require_POST
def revoke(request: HttpRequest, key: str) -> HttpResponse:
    token = get_object_or_404(gate.tokens(request), pk=key)
    token.delete()
    messages.success(request, f"Revoked “{token.name}”. It no longer works.")
    return redirect("tokens")
