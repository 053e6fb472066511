"""The order in which nodes are offered to a job."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby
from typing import NamedTuple

from scheduler.energy.models import node_watts
from scheduler.engine.clock import NEVER
from scheduler.engine.masks import mask_of, nodes_of
from scheduler.engine.resources import CORES, GPUS, Layout, Offer, Shape
from scheduler.model.inventory import Span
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
    """Haizea's score: 0.5 x (4 - jobs there) / 4 + 0.25 x the share of the limit for which nothing changes."""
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


def ranked(layout: Layout, key: Callable[[Node], str] | Callable[[Node], float]) -> Order:
    def rank(span: Span) -> str | float:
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


def by_name(name: str, layout: Layout, dice: Dice) -> Order:
    match name:
        case "category":
            return ranked(layout, lambda node: node.category)
        case "efficient":
            return ranked(layout, watts_per_work)
        case "random":
            return shuffled(dice)
    return {"last": last, "fullest": fullest, "greedy": greedy}.get(name, first)
