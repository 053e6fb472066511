"""Small workloads and sites to start from, kept as the files that a user would upload."""

from dataclasses import dataclass, field
from pathlib import Path

from scheduler.formats import Source


@dataclass(frozen=True)
class Example:
    slug: str  # Also the folder of its files.
    title: str
    description: str
    policy: str
    settings: dict[str, str | float] = field(default_factory=dict)  # Changes to the policy's own.

    def sources(self) -> list[Source]:
        files = sorted((Path(__file__).parent / self.slug).iterdir())
        return [Source(file.name, file.read_bytes()) for file in files]


EXAMPLES = {
    example.slug: example
    for example in (
        Example(
            "leases",
            "Leases that end early",
            "Twenty Haizea leases on eight hosts. Most ask for more time than they need, and reservations "
            "suspend whatever is in their way.",
            "haizea",
        ),
        Example(
            "phases",
            "A workflow under a power cap",
            "Phased QCG jobs on a DCworms site. Jobs slow down to stay under 4 kW, and idle nodes "
            "switch off.",
            "easy",
            {"power_cap": 4000, "at_cap": "slow", "power_down_after": "10m", "price": 0.25, "co2": 300},
        ),
        Example(
            "gpus",
            "A busy GPU cluster",
            "Six teams share 24 GPUs for training, inference and notebooks. See which GPUs are held but "
            "hardly used.",
            "easy",
            {"price": 0.25, "co2": 300},
        ),
    )
}
