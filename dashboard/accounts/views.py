"""Signing in."""

from django.contrib.auth import login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET

from dashboard.accounts import signin


@require_GET
def sign_in(request: HttpRequest, token: str) -> HttpResponse:
    user = signin.user_for(token)
    if user is None:
        return render(request, "accounts/signed_out.html", {"bad_link": True}, status=403)
    login(request, user)
    return redirect("home")
