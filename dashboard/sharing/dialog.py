"""The Share dialog: what the link will show, its address with the sender's view, and a preview."""

from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

from django.http import HttpRequest, QueryDict
from django.urls import reverse

from dashboard import addresses, pages
from dashboard.accounts import gate
from dashboard.accounts.models import Shareable
from dashboard.runs.models import Run, State
from dashboard.sharing.disclosure import Disclosure
from scheduler.analysis import groups

LIFETIMES = {1: "in a day", 7: "in a week", 30: "in 30 days", 365: "in a year"}
_FILTERS = {"q": "page", "about": "event_page"}  # Typed text, and the page that depends on it.
_OWN = ("project", "with")
_SAMPLE = 3


class Choices(NamedTuple):
    names: bool = False
    inputs: bool = False

    @classmethod
    def ticked(cls, form: QueryDict) -> "Choices":
        return cls("names" in form, "inputs" in form)


def context(request: HttpRequest, subject: Shareable, choices: Choices) -> dict[str, Any]:
    """`choices` count for as long as there is no link."""
    if path := subject.share_path:
        choices = Choices(subject.shows_names, getattr(subject, "shares_inputs", False))
    key = gate.preview_key(subject.pk, *choices)
    seen = gate.viewable_run(request, key) if isinstance(subject, Run) else gate.viewable_study(request, key)
    runs = [seen] if isinstance(seen, Run) else [point.run for point in seen.tried()]
    view, dropped = _view(request.headers.get("HX-Current-URL", ""), seen.disclosure)
    address, preview = pages.address(request), reverse("shared:page", args=[key])
    done = next((run for run in runs if run.state == State.DONE), None)
    return {
        "subject": subject,
        "is_run": isinstance(subject, Run),
        "choices": choices,
        "share_url": path and address + path + view,
        "only_here": addresses.is_loopback(address),
        "lifetimes": LIFETIMES,
        "view": view,
        "dropped": dropped,
        "preview": preview,
        "seen": seen,
        "sample": done.result().jobs.head(_SAMPLE).select("job_id", "name", "user", "queue").rows()
        if done
        else [],
    }


def _view(current: str, disclosure: Disclosure) -> tuple[str, bool]:
    """The sender's zoom and choices, and whether a filter is left out because it is part of a name."""
    pairs = parse_qsl(urlsplit(current).query)
    options = {name: value for name, value in pairs if name not in (*_OWN, "only")}
    dropped, names = False, disclosure.pseudonyms
    for name, page in _FILTERS.items():
        if names and (text := options.get(name, "").strip()):
            options[name] = next((known[text] for known in names.names.values() if text in known), "")
            if not options[name] and not names.hides(text):
                options[name] = names.in_prose(text)
            elif not options[name]:
                dropped = True
                options.pop(page, None)
    only = []
    for key, value in groups.parse(value for name, value in pairs if name == "only"):
        known = names.names.get(key) if names and value else None
        if known is None or value in known:
            only.append(("only", f"{key}:{known[value] if known else value}"))
        else:
            dropped = True
    query = urlencode([*((name, value) for name, value in options.items() if value), *only])
    return f"?{query}" * bool(query), dropped
