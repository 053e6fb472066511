"""Free cores as sorted ranges, so that cost follows jobs and not the size of the site."""

from bisect import bisect_left, bisect_right


class FreeRanges:
    """`edges` alternates between the start and the end of a free range."""

    def __init__(self, size: int) -> None:
        self.edges = [0, size]
        self.total = size

    def take_lowest(self, amount: int) -> list[int]:
        """The edges of the lowest `amount` that is free. The caller has checked `total`."""
        edges = self.edges
        self.total -= amount
        at = 0
        while (size := edges[at + 1] - edges[at]) < amount:
            amount -= size
            at += 2
        taken = edges[: at + 2]
        if size == amount:
            del edges[: at + 2]
        else:
            edges[at] = taken[-1] = edges[at] + amount
            del edges[:at]
        return taken

    def between(self, low: int, high: int) -> list[int]:
        """The edges of what is free from `low` to `high`."""
        left, right = bisect_right(self.edges, low), bisect_left(self.edges, high)
        return [low] * (left % 2) + self.edges[left:right] + [high] * (right % 2)

    def count(self, low: int, high: int) -> int:
        edges = self.between(low, high)
        return sum(edges[1::2]) - sum(edges[::2])

    def take_between(self, low: int, high: int, amount: int) -> list[int]:
        """Like `take_lowest`, from `low` to `high`. The caller has checked `count`."""
        part = FreeRanges(0)
        part.edges = self.between(low, high)
        taken = part.take_lowest(amount)
        self.total -= amount
        self._flip(taken)
        return taken

    def give(self, taken: list[int], amount: int) -> None:
        self.total += amount
        self._flip(taken)

    def _flip(self, flipped: list[int]) -> None:
        # Taking and giving are the same: an edge that is there goes, and one that is not comes.
        edges = self.edges
        for edge in flipped:
            at = bisect_left(edges, edge)
            if at < len(edges) and edges[at] == edge:
                del edges[at]
            else:
                edges.insert(at, edge)
