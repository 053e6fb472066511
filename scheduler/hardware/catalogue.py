"""Servers and GPUs with published or measured figures, each with its source."""

import re
from typing import NamedTuple

from msgspec.structs import replace

from scheduler.model.site import ON, Gpu, Node, PowerState, Processor, Transition

# As multiples of the idle draw; from the nodes of Batsim's energy example.
OFF_DRAW, BOOT_DRAW, SHUTDOWN_DRAW = 0.1, 1.32, 1.07
BOOT_S, SHUTDOWN_S = 152, 6


def on_and_off(idle_w: float) -> tuple[PowerState, ...]:
    """Power states for a node of which only the idle draw is known."""
    off, boot, shutdown = (round(share * idle_w, 6) for share in (OFF_DRAW, BOOT_DRAW, SHUTDOWN_DRAW))
    return (
        PowerState(ON, idle_w, (Transition("OFF", SHUTDOWN_S, shutdown),)),
        PowerState("OFF", off, (Transition(ON, BOOT_S, boot),)),
    )


class Server(NamedTuple):
    """A two-socket machine."""

    processor: str
    cores: int  # Of one processor.
    memory_gb: int
    machine: str
    published: str
    curve_w: tuple[float, ...]  # At the wall, from idle to full load in tenths.

    @property
    def title(self) -> str:
        return f"2 × {self.processor} · {2 * self.cores} cores"

    @property
    def source(self) -> str:
        return (
            f"Power: the SPECpower_ssj2008 result of a {self.machine} with {self.memory_gb} GB, "
            f"{self.published}. Off, boot and shutdown are scaled from Batsim's energy example."
        )

    def fitted(self, node: Node) -> Node:
        """The node as this machine. Its fans go, because the curve was measured with them."""
        return replace(
            node,
            processors=(Processor(2, self.cores, model=self.processor),),
            memory_mb=1024.0 * self.memory_gb,
            units={name: pieces for name, pieces in node.units.items() if name != "cores"},
            states=on_and_off(self.curve_w[0]),
            curve_w=self.curve_w,
            fans=None,
        )

    def describes(self, node: Node) -> bool:
        made_of = [(each.count, each.cores, each.model) for each in node.processors]
        return node.curve_w == self.curve_w and made_of == [(2, self.cores, self.processor)]


# fmt: off
SERVERS = (
    Server("AMD EPYC 7763", 64, 256, "Lenovo ThinkSystem SR665", "May 2021",
           (108, 171, 192, 215, 237, 256, 281, 304, 331, 382, 455)),
    Server("AMD EPYC 7742", 64, 256, "Lenovo ThinkSystem SR665", "June 2020",
           (82.8, 180, 205, 226, 246, 267, 286, 306, 325, 349, 391)),
    Server("Intel Xeon 8380", 40, 256, "HPE ProLiant DL380 Gen10 Plus", "June 2021",
           (127, 198, 226, 253, 281, 314, 354, 405, 464, 576, 619)),
    Server("Intel Xeon 8280", 28, 192, "Dell PowerEdge R740", "April 2019",
           (49.8, 114, 137, 159, 182, 208, 240, 277, 319, 376, 432)),
    Server("Intel Xeon 8180", 28, 192, "Dell PowerEdge R740", "September 2017",
           (52.3, 129, 147, 170, 195, 224, 255, 292, 344, 408, 457)),
    Server("Intel Xeon E5-2699 v4", 22, 128, "Dell PowerEdge R730", "May 2016",
           (44.6, 84.8, 102, 120, 136, 150, 163, 181, 205, 238, 272)),
)
# fmt: on


class Card(NamedTuple):
    model: str
    words: str  # A model's name that has all of these means this card.
    memory_gb: float
    peak_w: float
    peak_source: str
    idle_w: float | None = None
    idle_source: str = "no reading is known, so it is assumed"

    @property
    def source(self) -> str:
        return f"Peak power: {self.peak_source}. Idle: {self.idle_source}."

    @property
    def gpu(self) -> Gpu:
        return Gpu(1, self.model, 1024.0 * self.memory_gb, self.idle_w, self.peak_w)


_RATED = "NVIDIA's rating, as listed by mlco2/impact"
_READ = "an nvidia-smi reading"
_LOGS = "the logs of yqg9651/cuda_test"

CARDS = (
    Card("H200", "h200", 141, 700, "the power limit that nvidia-smi reports", 78, _READ),
    Card("H100 PCIe", "h100 pcie", 80, 350, f"the plateau in {_LOGS}", 52, "46 to 59 W in the same logs"),
    Card("H100 SXM", "h100", 80, 700, _RATED, 70, _READ),
    Card("A100 SXM4 80GB", "a100 sxm", 80, 400, _RATED, 62, "a reading in chuyishang/inference-energy"),
    Card("A100 PCIe 40GB", "a100", 40, 250, _RATED, 35, f"the lowest reading in {_LOGS}"),
    Card("V100 SXM2", "v100", 32, 300, _RATED, 42, "nvidia-smi readings of 39 to 44 W"),
    Card("P100 PCIe", "p100", 16, 250, "TechPowerUp's figure, as listed by mlco2/impact"),
    Card("L40S", "l40s", 48, 350, _RATED),
    Card("L4", "l4", 24, 72, _RATED),
    Card("T4", "t4", 16, 70, _RATED),
)


def card_for(model: str) -> Card:
    """The first card that the name means, or else a middling one."""
    for card in CARDS:
        # No digit may follow a word, or an L40S would pass for an L4, and a T400 for a T4.
        if all(re.search(word + r"(?!\d)" * word[-1].isdigit(), model, re.I) for word in card.words.split()):
            return card
    return card_for("A100")
