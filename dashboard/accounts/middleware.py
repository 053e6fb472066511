"""Every address needs a signed-in user, but for the API and the links that carry their own secret."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

Handler = Callable[[HttpRequest], HttpResponse]
SECRET_LINKS = ("/s/", "/sign-in/")
API = "/api/v1/"  # It asks for a token itself.


def closed_by_default(respond: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path_info.startswith(SECRET_LINKS):
            response = respond(request)
            response["Referrer-Policy"] = "no-referrer"
            response["X-Robots-Tag"] = "noindex, nofollow"
        elif request.path_info.startswith(API) or request.user.is_authenticated:
            response = respond(request)
        else:
            response = render(request, "accounts/signed_out.html", status=403)
        # A revoked link must stop working, so nothing is kept without asking us again.
        response.headers.setdefault("Cache-Control", "private, no-cache")
        return response

    return middleware
