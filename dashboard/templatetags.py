"""Filters and tags that every template can use."""

from typing import Any

from django import template
from django.conf import settings
from django.templatetags.static import static
from django.urls import reverse
from django.utils.html import format_html

from dashboard.manual import topics
from scheduler.formats.registry import FORMATS
from scheduler.model import units

register = template.Library()
register.filter("duration", units.duration)
register.filter("energy", units.energy)
register.filter("memory", units.memory)
register.filter("power", units.power)


@register.simple_tag
def icon(name: str) -> str:
    """One of the symbols in static/icons.svg."""
    return format_html(
        '<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', static("icons.svg"), name
    )


@register.simple_tag(takes_context=True)
def in_project(context: Any, name: str, *args: str) -> str:
    """The address of a page in the project of this one."""
    return reverse(name, args=args, query={"project": context["member"]().project_id})


@register.simple_tag(takes_context=True)
def manual_address(context: Any) -> str:
    return topics.address(context.get("request"), context.get("topic", ""))


@register.simple_tag
def upload_limit_mb() -> int:
    return settings.MAX_UPLOAD_MB


@register.filter
def format_title(name: str) -> str:
    return next((format.title for format in FORMATS if format.name == name), name)
