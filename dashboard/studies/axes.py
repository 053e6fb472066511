"""What a sweep varies, in words."""

from collections.abc import Mapping, Sequence
from typing import Any

from dashboard.runs import drafts, setting_specs
from dashboard.runs.models import Run
from scheduler.policies import presets

SEED = "seed"  # Its values repeat an option, and make no new one.
_RANDOM_PLACEMENTS = ("random", "draw")


class Axes:
    def __init__(self, names: Sequence[str], runs: Sequence[Run]) -> None:
        policies = {run.resolved["policy"] for run in runs}
        self._specs = {
            spec.name: spec for policy in policies for spec in setting_specs.for_policy(policy, names)
        }
        self.titles = {
            name: self._specs[name].title if name in self._specs else name.capitalize() for name in names
        }

    def text(self, name: str, value: Any) -> str:
        if name == "policy":
            return setting_specs.policy_title(value)
        spec = self._specs.get(name)
        return spec.shown(spec.text(value)) if spec else str(value)

    def label(self, values: Mapping[str, Any]) -> str:
        phrases = (
            setting_specs.phrase(name, title, self.text(name, values[name]))
            for name, title in self.titles.items()
            if name in values
        )
        return " · ".join(phrases) or "All seeds"


def random_parts(runs: Sequence[Run]) -> list[str]:
    """What the seed decides in any of these runs, which share a site."""
    site, found = drafts.original_site(runs[0]), []
    for run in runs:
        settings = run.resolved
        placements = [settings["placement"]]
        if settings["policy"] == presets.PER_CLUSTER:
            placements += [
                presets.find(one.policy or "easy").values.get("placement") for one in site.clusters
            ]
        preset = presets.catalogue().get(settings["policy"])
        parts = {
            "which nodes a job gets": any(placement in _RANDOM_PLACEMENTS for placement in placements),
            "which cluster a job goes to": site.broker == "random" and len(site.clusters) > 1,
            "when nodes fail": settings.get("node_mtbf"),
            "when GPUs have memory errors": settings.get("ecc_rate"),
            "whatever the plug-in policy draws": preset is None or preset.policy,
        }
        found += [part for part, drawn in parts.items() if drawn and part not in found]
    return found


def about_seeds(runs: Sequence[Run]) -> str:
    parts, seeds = random_parts(runs), len({run.resolved[SEED] for run in runs})
    if not parts:
        return "Nothing here is random, so every seed gives the same figures and there are no intervals."
    decides = f"A seed decides {' and '.join(parts)}; the jobs stay the same."
    if seeds == 1:
        return f"{decides} With one seed there are no intervals: sweep several to see how much is chance."
    return (
        f"{decides} Figures are means over {seeds} seeds, and ± is their 95% confidence interval "
        "(Student's t). A figure that all seeds agree on has none."
    )
