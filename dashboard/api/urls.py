from django.urls import path

from dashboard.api import tokens, v1

urlpatterns = [
    path("tokens/", tokens.index, name="tokens"),
    path("tokens/<key>/revoke", tokens.revoke, name="revoke-token"),
    path("api/v1/", v1.api.urls),
    path("api/v1/<path:rest>", v1.not_found),
]
