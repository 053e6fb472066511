"""How much of one quantity is free from now on."""

# ruff: noqa: B905 (mypyc makes a tight loop only of a zip without `strict`)

from bisect import bisect_left

from scheduler.engine.clock import NEVER, snap


class Profile:
    """`free` now, and its changes in time order. Keeping changes, not levels, makes a booking two inserts."""

    def __init__(self, size: int) -> None:
        self.size = self.free = size
        self.now = -1.0
        self._times: list[float] = []
        self._changes: list[int] = []
        self._last_start = -1.0  # From then on the amount only rises.

    def advance(self, now: float) -> None:
        self.now = now
        times = self._times
        while times and times[0] <= now:
            del times[0]
            self.free += self._changes.pop(0)

    def take(self, start: float, end: float, amount: int) -> None:
        """A negative amount gives back."""
        if end > self.now:
            self._change(end, amount)
            if start > self.now:
                self._change(start, -amount)
                if start > self._last_start:
                    self._last_start = start
            else:
                self.free -= amount

    def _change(self, time: float, amount: int) -> None:
        times, changes = self._times, self._changes
        at = bisect_left(times, time)
        if at == len(times) or times[at] != time:
            times.insert(at, time)
            changes.insert(at, amount)
        elif changes[at] == -amount:
            del times[at], changes[at]
        else:
            changes[at] += amount

    def lasts(self, amount: int, start: float, end: float) -> float:
        """Until when, up to `end`, the amount stays free from `start`."""
        spare = self.free - amount
        for time, change in zip(self._times, self._changes):
            if time > start and (spare < 0 or time >= end or time > self._last_start):
                break
            spare += change
            if spare < 0 and time > start:
                return time
        return start if spare < 0 else end

    def earliest(self, amount: int, length: float, start: float, held_from: float = NEVER) -> float:
        """The first time from `start` with the amount free for `length`. It is ours from `held_from`."""
        spare, after, end = self.free - amount, start, snap(start + length)
        for time, change in zip(self._times, self._changes):
            if time > after:
                if time >= held_from or (spare >= 0 and (time >= end or time > self._last_start)):
                    break
                if spare < 0 <= spare + change:
                    start, end = time, snap(time + length)
            spare += change
        return start if spare >= 0 else held_from
