"""cons_tres's choice of nodes: the lowest weight, then the run of neighbours that fits best."""

from collections.abc import Iterable

from scheduler.engine.masks import span
from scheduler.engine.packing import Offer
from scheduler.engine.request import Request
from scheduler.engine.resources import CORES, Layout
from scheduler.engine.shapes import Shape
from scheduler.model.slurm.options import node_count
from scheduler.planner.selector import NodeSelector, Window


class _Run:
    def __init__(self, weight: int) -> None:
        self.weight = weight
        self.offers: list[Offer] = []
        self.cores = self.parts = 0


class BestFit(NodeSelector):
    def __init__(self, layout: Layout) -> None:
        super().__init__(static=False)
        self.always_ahead = True
        self._cores, self._guards = layout.fields[CORES], layout.guards
        self._weights = [zone.hardware.node.weight for zone in layout.zones]
        tiers = dict.fromkeys(sorted(self._weights), 0)
        for zone in layout.zones:
            tiers[self._weights[zone.index]] |= zone.nodes
        self._tiers = list(tiers.values())
        self.least_loaded = False  # For the job in hand.

    def order(self, window: Window) -> Iterable[Offer]:
        return self.sorted(window.job, list(window.offers()))

    def sorted(self, job: Request, offers: list[Offer]) -> list[Offer]:
        """Takes them in the order of their nodes."""
        count = node_count(job.spec) if job.shape.most > 1 else 0
        return self._spread(job.shape, offers, count) if count else self._best(job.shape, offers)

    def _spread(self, shape: Shape, offers: list[Offer], count: int) -> list[Offer]:
        """So many nodes, each offering only its share of the tasks, divided as evenly as they fit."""
        each = [Offer(o.zone, n, n + 1, o.free) for o in offers for n in range(o.first, o.end)]
        chosen = [(shape.parts_in(offer.free), offer.first, offer) for offer in self._best(shape, each, True)]
        if sum([room for room, _, _ in chosen[:count]]) < shape.parts:
            chosen.sort(key=lambda node: -node[0])
        lacking = shape.parts
        shares: list[Offer] = []
        for room, _, offer in sorted(chosen[:count]) if len(chosen) >= count else ():
            tasks = min(room, lacking // (count - len(shares)))
            lacking -= tasks
            shares.append(Offer(offer.zone, offer.first, offer.end, self._guards + shape.part * tasks))
        return shares

    def _best(self, shape: Shape, offers: list[Offer], every: bool = False) -> list[Offer]:
        if len(offers) < 2:
            return offers
        if self.least_loaded:
            return sorted(offers, key=self._emptiest)
        runs, lacking = self._runs(shape, offers), shape.parts
        ordered: list[Offer] = []
        while runs and lacking > 0:
            best = runs[0]
            for run in runs:
                if _better(run, best, lacking):
                    best = run
            runs.remove(best)
            tightest = self._tightest(shape, best, lacking)
            if tightest is not None:
                best.offers.remove(tightest)
                ordered.append(tightest)
            ordered += best.offers
            lacking -= best.parts
        for run in () if shape.by_parts and not every else runs:  # Room for its parts may not be enough.
            ordered += run.offers
        return ordered

    def _emptiest(self, offer: Offer) -> tuple[int, int]:
        return self._weights[offer.zone.index], -self._cores.read(offer.free)

    def _runs(self, shape: Shape, offers: list[Offer]) -> list[_Run]:
        runs: list[_Run] = []
        end = -1
        for offer in offers:
            weight, nodes = self._weights[offer.zone.index], offer.end - offer.first
            if offer.first != end or weight != runs[-1].weight:
                runs.append(_Run(weight))
            run, end = runs[-1], offer.end
            run.offers.append(offer)
            run.cores += nodes * self._cores.read(offer.free)
            run.parts += nodes * shape.parts_in(offer.free)
        return runs

    def _tightest(self, shape: Shape, run: _Run, lacking: int) -> Offer | None:
        """For a job that needs only one node."""
        best: Offer | None = None
        mask = self._cores.mask
        for offer in run.offers if shape.most == shape.parts else ():
            if (best is None or offer.free & mask < best.free & mask) and shape.parts_in(
                offer.free
            ) >= lacking:
                best = offer
        return best

    def whole(self, nodes: int, count: int) -> int:
        """The same choice among nodes that are to be taken whole. Sets of nodes are masks."""
        chosen = 0
        for tier in self._tiers:
            there = nodes & tier
            while there and count:
                first, size = _best_run(there, count)
                taken = span(first, first + min(size, count))
                chosen, there, count = chosen | taken, there ^ taken, count - min(size, count)
        return chosen


def _better(run: _Run, best: _Run, lacking: int) -> bool:
    if run.weight != best.weight:
        return run.weight < best.weight
    if (run.parts >= lacking) != (best.parts >= lacking):
        return run.parts >= lacking
    return run.cores < best.cores if run.parts >= lacking else run.cores > best.cores


def _best_run(nodes: int, count: int) -> tuple[int, int]:
    """The first node and the length of the shortest run that has enough, or else of the longest."""
    starts, size = nodes & ~(nodes << 1), 1
    while longer := starts & (nodes >> size):
        if size >= count and longer != starts:
            starts ^= longer
            break
        starts, size = longer, size + 1
        if size >= count and not starts & (starts - 1):
            break
    return (starts & -starts).bit_length() - 1, size
