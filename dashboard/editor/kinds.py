"""What each kind of item adds to the editor. A tariff adds nothing: it has only the source view."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest

from dashboard.editor.models import Draft
from dashboard.editor.site.edits import starter
from dashboard.editor.workload.views import context as workload_context
from scheduler.editing.difference import difference as workload_difference
from scheduler.editing.patches import Model
from scheduler.hardware.difference import difference as site_difference
from scheduler.model.workload import Workload


@dataclass(frozen=True)
class Editor:
    template: str = "editor/shell.html"
    blank: Callable[[], Model] | None = None
    context: Callable[[HttpRequest, Draft], dict[str, Any]] = lambda request, draft: {}
    difference: Callable[[Any, Any], list[str]] = lambda old, new: []  # In sentences.


EDITORS = {
    "workload": Editor(
        "editor/workload/page.html", lambda: Workload(()), workload_context, workload_difference
    ),
    "site": Editor("editor/site/page.html", blank=starter, difference=site_difference),
    "tariff": Editor(),
}
