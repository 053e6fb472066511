"""How much of one quantity is free from now on."""

from bisect import bisect_left, bisect_right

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
        times, changes = self._times, self._changes
        at = bisect_right(times, start) if start > self.now else 0
        spare = self.free - amount + (sum(changes[:at]) if at else 0)
        if spare < 0:
            return start
        stop = bisect_left(times, end) if end <= self._last_start else bisect_right(times, self._last_start)
        for index in range(at, stop):
            spare += changes[index]
            if spare < 0:
                return times[index]
        return end

    def earliest(self, amount: int, length: float, start: float, held_from: float = NEVER) -> float:
        """The first time from `start` with the amount free for `length`. It is ours from `held_from`."""
        times, changes = self._times, self._changes
        at = bisect_right(times, start)
        spare = self.free - amount + (sum(changes[:at]) if at else 0)
        end = snap(start + length)
        for index in range(at, len(times)):
            time = times[index]
            if time >= held_from or (spare >= 0 and (time >= end or time > self._last_start)):
                break
            if spare < 0 <= spare + changes[index]:
                start, end = time, snap(time + length)
            spare += changes[index]
        return start if spare >= 0 else held_from
