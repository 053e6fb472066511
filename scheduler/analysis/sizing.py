"""The search for the smallest site at which the 95th-percentile wait stays under a target."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence

from scheduler.analysis.sweep import Option

# A smaller site can happen to pack its jobs better, so this many sizes below an answer are tried too.
CHECKED_BELOW = 3
Tried = Mapping[int, Option | None]  # Judged together. None is a size that could not be simulated.


def meets(option: Option | None, target_s: float) -> bool:
    wait = option.figures.get("p95_wait_s") if option and option.may_win else None
    return wait is not None and wait.mean <= target_s


def smallest(tried: Tried, target_s: float) -> int | None:
    return min((size for size, option in tried.items() if meets(option, target_s)), default=None)


def next_size(sizes: Sequence[int], present: int, tried: Tried, target_s: float) -> int | None:
    """One of the ascending `sizes`, or None once the search is over. It doubles, then halves the gap."""

    def at_most(size: int) -> int:
        return sizes[max(0, bisect_right(sizes, size) - 1)]

    if not tried:
        return at_most(present)
    # Only the largest site shows whether the jobs left undone could be done at all.
    if sizes[-1] not in tried and not any(option and option.jobs_done == 1 for option in tried.values()):
        return sizes[-1]
    enough = smallest(tried, target_s)
    if enough is None:
        doubled = (at_most(present << times) for times in range(1, sizes[-1].bit_length() + 1))
        return next((size for size in doubled if size not in tried), None)
    high = bisect_left(sizes, enough)
    low = max((bisect_left(sizes, size) for size in tried if size < enough), default=-1)
    if high - low > 1:
        return sizes[(low + high) // 2]
    below = (sizes[index] for index in reversed(range(max(0, high - CHECKED_BELOW), high)))
    return next((size for size in below if size not in tried), None)
