"""What all of a site's clusters share."""

from scheduler.model.scenario import Scenario
from scheduler.policies.cap import Cap
from scheduler.policies.images import Repository
from scheduler.policies.quotas import Quotas


class Commons:
    def __init__(self, scenario: Scenario, sleeps: bool) -> None:
        settings = scenario.settings
        self.cap = None if settings.power_cap is None else Cap(scenario, settings.power_cap, sleeps)
        self.repository = None if settings.transfer == "none" else Repository(settings)
        quotas = Quotas(settings)
        self.quotas = quotas if quotas.limits else None
        # Where the clusters compete for something, an end in any of them is a chance for all.
        self.ends: list[float] | None = [] if self.cap or self.quotas else None
