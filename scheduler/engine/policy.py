"""The one interface between the engine and every policy, built in or your own."""

from collections.abc import Callable, Collection
from typing import Any, ClassVar

from pydantic import BaseModel

from scheduler.engine.actions import Plan
from scheduler.engine.cluster import ClusterState
from scheduler.engine.events import Events
from scheduler.engine.request import Request
from scheduler.model.settings import Settings

Decide = Callable[[Events, Collection[Request], ClusterState], Plan]


class Policy:
    """Subclass this and write `decide`. A pydantic model named `Options` declares your own settings."""

    Options: ClassVar[type[BaseModel] | None] = None

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.options: Any = self.Options(**settings.options) if self.Options else None

    def decide(self, events: Events, queue: Collection[Request], cluster: ClusterState) -> Plan:
        """The plan for this instant. Each action is carried out as it is yielded, and `cluster` shows it."""
        raise NotImplementedError
