"""The order in which nodes are offered to a job."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby
from typing import Any, NamedTuple

from scheduler.energy.models import node_watts
from scheduler.engine.clock import NEVER
from scheduler.engine.masks import mask_of, nodes_of
from scheduler.engine.resources import CORES, GPUS, MILLI, Layout, Offer, Shape
from scheduler.model.inventory import Span
from scheduler.model.rules import NODE_FIGURES, node_weights
from scheduler.model.settings import Settings
from scheduler.model.site import Node
from scheduler.policies.dice import Dice

Presence = tuple[float, float, int]  # A job is on these nodes from one time to another.


class Question(NamedTuple):
    shape: Shape
    nodes: int  # Those that may have room.
    start: float
    limit_s: float
    offers: Callable[[int], Iterator[Offer]]  # What some of the nodes have free, in node order.
    presences: Callable[[], list[Presence]]


Order = Callable[[Question], Iterable[Offer]]


def first(question: Question) -> Iterable[Offer]:
    return question.offers(question.nodes)


def last(question: Question) -> Iterable[Offer]:
    return reversed(list(first(question)))


def fullest(question: Question) -> Iterable[Offer]:
    """Fewest free GPUs first, for a job without GPUs too, which leaves their cores to jobs that have them."""
    return sorted(first(question), key=lambda offer: (offer.free[GPUS], offer.free[CORES]))


def greedy(question: Question) -> Iterable[Offer]:
    """Haizea's score: 0.5 x (4 - jobs there) / 4 + 0.25 x the share of the limit without a change."""
    nodes, start = question.nodes, question.start
    crowds = [nodes, 0, 0, 0, 0, 0]  # The nodes with at least 0, 1... jobs.
    changes = []
    for begins, ends, mask in question.presences():
        if ends > start and mask & nodes:
            if begins <= start:
                for level in (4, 3, 2, 1):
                    crowds[level] |= crowds[level - 1] & mask
            changes.append((ends if begins <= start else begins, mask))
    scores: dict[float, int] = {}
    for time, mask in [*sorted(changes), (NEVER, nodes)]:
        calm = min(1, (time - start) / question.limit_s) if question.limit_s else 1
        for jobs in range(5 if mask & nodes else 0):
            if found := mask & nodes & crowds[jobs] & ~crowds[jobs + 1]:
                score = round((4 - jobs) / 8 + calm / 4, 12)
                scores[score] = scores.get(score, 0) | found
        nodes &= ~mask
    return chain.from_iterable(question.offers(scores[score]) for score in sorted(scores, reverse=True))


def ranked(layout: Layout, key: Callable[[Node], Any]) -> Order:
    def rank(span: Span) -> Any:
        return key(span.node)

    spans = sorted(layout.inventory.spans, key=rank)
    masks = [mask_of((span.first, span.end) for span in tied) for _, tied in groupby(spans, rank)]
    return lambda question: chain.from_iterable(question.offers(mask & question.nodes) for mask in masks)


def watts_per_work(node: Node) -> float:
    return node_watts(node, 1) / sum(p.count * p.cores * p.speed for p in node.processors)


def shuffled(dice: Dice) -> Order:
    def order(question: Question) -> Iterator[Offer]:
        nodes = list(nodes_of(question.nodes))
        while nodes:
            yield from question.offers(1 << nodes.pop(dice.below(len(nodes))))

    return order


def emptiest(question: Question) -> Iterable[Offer]:
    return sorted(first(question), key=lambda offer: -offer.free[CORES])


def _one_block(blocks: list[list[Offer]], shape: Shape) -> Iterable[Offer]:
    """The smallest block that has room by count comes first."""

    def room(block: list[Offer]) -> int:
        asked = shape.needs[0].asked
        return sum((o.end - o.first) * min(o.free[at] // amount for at, amount in asked) for o in block)

    tasks = sum(need.tasks.count for need in shape.needs)
    return chain.from_iterable(sorted(blocks, key=lambda b: (0, n) if (n := room(b)) >= tasks else (1, -n)))


def contiguous(question: Question) -> Iterable[Offer]:
    blocks: list[list[Offer]] = []
    for offer in first(question):
        if not blocks or blocks[-1][-1].end != offer.first:
            blocks.append([])
        blocks[-1].append(offer)
    return _one_block(blocks, question.shape)


def balanced(question: Question) -> Iterable[Offer]:
    def speed(offer: Offer) -> float:
        return _speed(offer.hardware.node)

    blocks = groupby(sorted(first(question), key=speed), speed)
    return _one_block([list(block) for _, block in blocks], question.shape)


def _speed(node: Node) -> float:
    return min(processor.speed for processor in node.processors)


def weighted(weights: dict[str, float]) -> Order:
    def score(offer: Offer) -> float:
        node = offer.hardware.node
        figures = (node.cores, node.memory_mb or 0, node.gpu_count, _speed(node))
        values = (*figures, offer.free[CORES] / MILLI, offer.free[GPUS] / MILLI)
        return -sum(weights.get(name, 0) * value for name, value in zip(NODE_FIGURES, values, strict=True))

    return lambda question: sorted(first(question), key=score)


def by_name(settings: Settings, layout: Layout, dice: Dice) -> Order:
    match settings.placement:
        case "category":
            return ranked(layout, lambda node: node.category)
        case "efficient":
            return ranked(layout, watts_per_work)
        case "smallest":
            return ranked(layout, lambda node: (node.gpu_count, node.cores, node.memory_mb or NEVER))
        case "random":
            return shuffled(dice)
        case "weighted":
            return weighted(node_weights(settings.node_weights))
    plain = (last, fullest, emptiest, contiguous, balanced, greedy)
    return next((order for order in plain if order.__name__ == settings.placement), first)
