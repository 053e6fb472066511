"""The one way from a request to stored objects. To an outsider, an object does not exist."""

from django.db.models import QuerySet
from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404

from dashboard.accounts.models import User
from dashboard.api.models import Token
from dashboard.editor.models import Draft
from dashboard.library.models import Item, Version
from dashboard.runs.models import Run
from dashboard.studies.models import Study
from dashboard.telemetry.models import GpuType


def user(request: HttpRequest) -> User:
    if not isinstance(request.user, User):
        raise Http404
    return request.user


def items(request: HttpRequest) -> QuerySet[Item]:
    return Item.objects.filter(owner=user(request), listed=True)


def versions(request: HttpRequest) -> QuerySet[Version]:
    """Also those of deleted items, which stay as long as a run uses them."""
    return Version.objects.filter(item__owner=user(request)).select_related("item")


def runs(request: HttpRequest) -> QuerySet[Run]:
    """Also those that only studies hold, which are not `listed`."""
    return Run.objects.filter(owner=user(request))


def gpu_types(request: HttpRequest) -> QuerySet[GpuType]:
    return GpuType.objects.filter(owner=user(request))


def tokens(request: HttpRequest) -> QuerySet[Token]:
    return Token.objects.filter(owner=user(request))


def viewable_item(request: HttpRequest, key: str) -> Item:
    return get_object_or_404(items(request), pk=key)


def editable_item(request: HttpRequest, key: str) -> Item:
    """Whoever may see an item may change it; views still say which of the two they need."""
    return viewable_item(request, key)


def drafts(request: HttpRequest) -> QuerySet[Draft]:
    return Draft.objects.filter(owner=user(request)).exclude(item__listed=False)


def editable_draft(request: HttpRequest, key: str, kind: str | None = None) -> Draft:
    return get_object_or_404(drafts(request), pk=key, **({"kind": kind} if kind else {}))


def viewable_run(request: HttpRequest, key: str) -> Run:
    """`key` is a run's id, for its owner, or a share token, for anyone."""
    return Run.objects.filter(token=key).first() or editable_run(request, key)


def editable_run(request: HttpRequest, key: str) -> Run:
    return get_object_or_404(runs(request), pk=key)


def studies(request: HttpRequest) -> QuerySet[Study]:
    return Study.objects.filter(owner=user(request))


def shared_study(key: str) -> Study | None:
    return Study.objects.filter(token=key).first()


def viewable_study(request: HttpRequest, key: str) -> Study:
    """As for a run. A study's token opens what the study shows of its runs, and not their own pages."""
    return shared_study(key) or editable_study(request, key)


def editable_study(request: HttpRequest, key: str) -> Study:
    return get_object_or_404(studies(request), pk=key)
