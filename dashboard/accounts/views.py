"""Signing in and up, one's own account, and the administrator's list of accounts."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth import views as auth
from django.contrib.auth.forms import (
    AuthenticationForm,
    PasswordChangeForm,
    SetPasswordForm,
    UserCreationForm,
    UsernameField,
)
from django.contrib.auth.tokens import default_token_generator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode
from django.views.decorators.http import require_GET, require_http_methods

from dashboard import pages
from dashboard.accounts import gate, quotas, signin
from dashboard.accounts.models import User

# What an administrator can do to an account: the field, its new value, and what has then happened.
CHANGES = {
    "enable": ("is_active", True, "can sign in again"),
    "disable": ("is_active", False, "is disabled"),
    "promote": ("is_superuser", True, "is now an administrator"),
    "demote": ("is_superuser", False, "is no longer an administrator"),
}


class NewAccount(UserCreationForm):  # type: ignore[type-arg]
    class Meta:
        model = User
        fields = ["username"]
        field_classes = {"username": UsernameField}
        help_texts = {"username": "Letters, digits and @ . + - _"}


class Username(forms.ModelForm):  # type: ignore[type-arg]
    class Meta(NewAccount.Meta):
        pass

    def clean_username(self) -> str:
        name: str = self.cleaned_data["username"]
        if User.objects.filter(username__iexact=name).exclude(pk=self.instance.pk).exists():
            raise self.instance.unique_error_message(User, ["username"])
        return name


class Credentials(AuthenticationForm):
    error_messages = AuthenticationForm.error_messages | {
        "invalid_login": "The username or the password is wrong, or the account is disabled."
    }

    def clean_username(self) -> str:
        """In the account's own spelling, so that wrong passwords add up whatever the letter case."""
        typed: str = self.cleaned_data["username"]
        spellings = User.objects.filter(username__iexact=typed).values_list("username", flat=True)
        return spellings.first() or typed.lower()


class SignIn(auth.LoginView):
    form_class = Credentials
    template_name = "accounts/sign_in.html"

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if not signin.has_form():
            return render(request, "accounts/signed_out.html", status=403)
        return super().get(request, *args, **kwargs)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**kwargs) | {"open": settings.OPEN_SIGN_UP}


@require_GET
def by_link(request: HttpRequest, token: str) -> HttpResponse:
    if user := signin.user_for(token):
        login(request, user, signin.BACKEND)
    elif not request.user.is_authenticated:
        context = {"bad_link": True, "form": signin.has_form()}
        return render(request, "accounts/signed_out.html", context, status=403)
    return redirect("home")


@require_http_methods(["GET", "POST"])
def sign_up(request: HttpRequest) -> HttpResponse:
    if not settings.OPEN_SIGN_UP:
        raise Http404
    form = NewAccount(pages.posted(request))
    if form.is_valid():
        login(request, form.save(), signin.BACKEND)
        return redirect("home")
    return render(request, "accounts/join.html", {"form": form}, status=pages.status_of(form))


@require_http_methods(["GET", "POST"])
def account(request: HttpRequest) -> HttpResponse:
    user, renaming = gate.user(request), "username" in request.POST
    # A form changes its instance even when it is refused, so it gets a copy.
    name = Username(request.POST if renaming else None, instance=User.objects.get(pk=user.pk))
    kind = PasswordChangeForm if user.has_usable_password() else SetPasswordForm
    password = kind(user, None if renaming else pages.posted(request))
    if name.is_valid() or password.is_valid():
        update_session_auth_hash(request, (name if renaming else password).save())
        messages.success(request, f"Your {'username' if renaming else 'password'} is saved.")
        return redirect("accounts:account")
    for field in password.fields.values():
        field.widget.attrs.pop("autofocus", None)
    context = {"name": name, "password": password, "usage": quotas.usage(user)}
    return render(request, "accounts/account.html", context, status=pages.status_of(name, password))


@require_http_methods(["GET", "POST"])
def administer(request: HttpRequest) -> HttpResponse:
    everyone, context = gate.accounts(request), {}
    if request.method == "POST":
        # Nobody changes their own account here, so an administrator always remains.
        others = everyone.exclude(pk=gate.user(request).pk)
        person = get_object_or_404(others, pk=pages.number(request.POST.get("person", "")))
        if change := CHANGES.get(request.POST.get("action", "")):
            field, value, outcome = change
            others.filter(pk=person.pk).update(**{field: value})
            messages.success(request, f"{person} {outcome}.")
            return redirect("accounts:everyone")
        secret = [urlsafe_base64_encode(str(person.pk).encode()), default_token_generator.make_token(person)]
        context = {"person": person, "link": pages.address(request) + reverse("accounts:reset", args=secret)}
    rows = [(each, quotas.usage(each)) for each in everyone]
    return render(request, "accounts/everyone.html", {"rows": rows, **context})
