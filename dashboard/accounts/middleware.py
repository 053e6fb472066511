"""Every address needs a signed-in user, but for the API, the ways in, the manual and share links."""

from collections.abc import Callable

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from dashboard.accounts import signin

Handler = Callable[[HttpRequest], HttpResponse]
SHARED, API = "/s/", "/api/v1/"
OPEN = (SHARED, "/sign-in/", "/sign-up/", "/join/", "/reset/", "/manual/", API)  # The API asks for a token.


def closed_by_default(respond: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path_info.startswith(OPEN) or request.user.is_authenticated:
            response = respond(request)
        elif request.method == "GET" and "HX-Request" not in request.headers and signin.has_form():
            response = redirect_to_login(request.get_full_path())
        else:
            response = render(request, "accounts/signed_out.html", {"form": signin.has_form()}, status=403)
        if request.path_info.startswith(SHARED):
            response["Referrer-Policy"] = "no-referrer"
        response["X-Robots-Tag"] = "noindex, nofollow"
        # A revoked link must stop working, so nothing is kept without asking us again.
        response.headers.setdefault("Cache-Control", "private, no-cache")
        return response

    return middleware
