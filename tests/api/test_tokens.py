from django.test import Client

from dashboard.api.models import Token
from tests.api.calling import Caller
from tests.dashboard_actions import html, words


def status(secret, path="runs"):
    return Client().get(f"/api/v1/{path}", headers={"Authorization": f"Bearer {secret}"}).status_code


def test_a_token_is_shown_once_and_works_until_it_is_revoked(web):
    secret = html(web.post("/tokens/", {"name": "Nightly"})).find(id="secret")["value"]
    assert secret not in web.get("/tokens/").text + str(Token.objects.values().get())
    assert "never" in words(web.get("/tokens/"))
    assert (status(secret), status(secret[:-1]), status(Token.objects.get().digest)) == (200, 401, 401)
    assert "never" not in words(web.get("/tokens/"))
    web.post(f"/tokens/{Token.objects.get().pk}/revoke")
    assert status(secret) == 401


def test_a_token_needs_a_name(web):
    assert web.post("/tokens/", {"name": " "}).status_code == 422
    assert not Token.objects.exists()


def test_an_outsider_neither_sees_nor_revokes_it(api, outsider):
    assert "A script" not in words(outsider.get("/tokens/"))
    assert outsider.post(f"/tokens/{Token.objects.get().pk}/revoke").status_code == 404
    assert status(api.secret) == 200


def test_a_token_ends_with_its_account(api, owner):
    owner.is_active = False
    owner.save()
    assert status(api.secret) == 401


def test_a_token_opens_no_page_and_a_session_no_call(api, web):
    assert api.client.get("/tokens/").status_code == 403
    for path, methods in web.get("/api/v1/openapi.json").json()["paths"].items():
        for method in methods:
            assert web.generic(method.upper(), path).status_code == 401, path


def test_another_users_token_lists_nothing_and_runs_nothing(api, django_user_model):
    workload = api.stored()
    api.post("runs", workload=workload)
    api.post("sweeps", workload=workload, axes={"seed": [1]})
    other = Caller(django_user_model.objects.create(username="other"))
    assert [other.get(resource).json()["count"] for resource in ("items", "runs", "sweeps")] == [0, 0, 0]
    assert other.post("runs", workload=f"{workload}@1").json()["field"] == "workload"
