"""The page that plays a run, the instants that it fetches, and starting a run to play beside it."""

from typing import Any

import msgspec
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRefresh

from dashboard import pages
from dashboard.accounts import gate
from dashboard.accounts.models import TOKEN_LENGTH, link_is_live
from dashboard.charts.reading import chosen
from dashboard.library.parcels import storable
from dashboard.play import frame
from dashboard.runs import drafts, lifecycle, setting_specs, variants
from dashboard.runs.models import Run, State
from dashboard.sharing import views as sharing
from scheduler.figures.style import clock
from scheduler.model.errors import InputError
from scheduler.model.schedule import MOST_WATCHED_JOBS
from scheduler.policies import presets

MOST_OFFERED = 30


def _runs(request: HttpRequest, key: str) -> tuple[list[Run], str]:
    """The run and any beside it; and why the one that was asked for is not."""
    run, wanted = gate.viewable_run(request, key), request.GET.get("with", "")
    if not wanted:
        return [run], ""
    other = None
    if key == run.pk:
        other = gate.named_run(request, wanted)
    elif len(wanted) == TOKEN_LENGTH:  # A link opens no other run, so that one needs a link of its own.
        try:
            other = gate.viewable_run(request, wanted)
        except Http404:
            other = None
    if other is None:
        return [run], "The other run was deleted, or is not shared."
    if other.workload_id != run.workload_id:
        return [run], "The other run is of another workload, so it cannot play beside this one."
    if not other.active and (reason := refusal(other)):
        return [run], f"“{other.name}” cannot play beside this run. {reason}"
    return [run, other], ""


def refusal(run: Run) -> str:
    """Why a run cannot be played; empty if it can."""
    if run.state != State.DONE:
        return "It has no result."
    result = run.result()
    if result.recorded:
        return "A log does not record the scheduler's decisions."
    if not 0 < len(result.jobs) <= MOST_WATCHED_JOBS:
        return (
            f"Runs of 1 to {MOST_WATCHED_JOBS:,} jobs can be played, and it has {len(result.jobs):,}. "
            "To play a part of a large workload, keep that part in the editor and run it."
        )
    return ""


def _caveat(run: Run) -> str:
    """What the reader has to know of the order and the reservations."""
    result = run.result()
    watched, policy = result.schedule.watched["until_s"], presets.catalogue().get(result.settings.policy)
    if watched.is_empty():
        return (
            "An earlier release made this run, and kept neither the queue's order nor the reservations. "
            "Run it again to see them."
        )
    if watched[0] is not None:
        return (
            f"The order and the reservations change so often that their record ends at {clock(watched[0])}."
        )
    if policy is None or policy.policy:
        return (
            "This policy keeps its order to itself, so waiting jobs are listed as they came, "
            "and none is marked as backfilled."
        )
    if policy.name == presets.SLURM:
        return (
            "The reservations are the slots of the latest backfill pass. "
            "A slot is worked out only if a job behind it has room to start."
        )
    return ""


@require_safe
def page(request: HttpRequest, key: str) -> HttpResponse:
    runs, trouble = _runs(request, key)
    run, active = runs[0], any(each.active for each in runs)
    if request.headers.get("HX-Request") and not active:  # The page that waits for a run is asking.
        return HttpResponseClientRefresh()
    reason = "" if run.active else refusal(run)
    context = {"section": "run", "run": run, "trouble": trouble, "refusal": reason, "active": active}
    if not (active or reason):
        context["sides"] = [
            {
                "run": each,
                "policy": setting_specs.policy_title(each.resolved["policy"]),
                "caveat": _caveat(each),
            }
            for each in runs
        ]
        context |= _offers(request, runs) if key == run.pk else {}
    return render(request, "play/page.html", context | sharing.context(run, key))


def _offers(request: HttpRequest, runs: list[Run]) -> dict[str, Any]:
    run, mine = runs[0], gate.runs(request)
    like = mine.filter(workload=run.workload, state=State.DONE, listed=True).exclude(pk=run.pk)
    both_shared = len(runs) == mine.filter(link_is_live(), pk__in=[each.pk for each in runs]).count() == 2
    return {
        "beside": runs[1] if runs[1:] else None,
        "others": list(
            dict.fromkeys([*runs[1:], *(each for each in like[:MOST_OFFERED] if not each.recorded)])
        ),
        "policies": [each for each in presets.catalogue().values() if each.name != run.resolved["policy"]],
        "link": both_shared and f"{pages.address(request)}/s/{run.token}/play?with={runs[1].token}",
    }


@require_safe
@gzip_page
def instant(request: HttpRequest, key: str) -> HttpResponse:
    runs, trouble = _runs(request, key)
    if trouble or any(map(refusal, runs)):
        raise Http404("This cannot be played.")
    results = [run.result() for run in runs]
    found = frame.frame(results, chosen(frame.Position, request.GET, results[0]))
    # Templates give a subclass of str, which msgspec does not know.
    return HttpResponse(msgspec.json.encode(found, enc_hook=str.__str__), content_type="application/json")


@require_POST
def beside(request: HttpRequest, key: str) -> HttpResponse:
    origin = gate.base_run(request, key)
    try:
        return redirect(with_policy(origin, storable(request.POST.get("policy", ""))))
    except InputError as error:
        messages.error(request, f"The other run was not started: {error}.")
        return redirect(f"{origin.get_absolute_url()}play")


def with_policy(origin: Run, policy: str) -> str:
    """Start the same run under another policy, unless that exists. Returns the address that plays both."""
    other = variants.draft(origin, {"policy": policy})
    drafts.complete(other)
    twin = lifecycle.twin(other)
    other = twin if twin and twin.listed else variants.what_if(origin, {"policy": policy})
    return f"{origin.get_absolute_url()}play?with={other.pk}"
