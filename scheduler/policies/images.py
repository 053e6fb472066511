"""Disk images: one repository that sends one transfer at a time, and the hosts' caches."""

from bisect import insort
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from scheduler.engine.actions import Copy
from scheduler.engine.clock import NEVER, snap
from scheduler.engine.masks import nodes_of
from scheduler.engine.request import Request
from scheduler.model.settings import Settings
from scheduler.model.workload import Image
from scheduler.policies.overheads import Overheads
from scheduler.policies.slots import Slot, Transfer


class Delivery(NamedTuple):
    """How a job's image would reach its hosts."""

    cached: int  # The nodes that have it.
    start: float
    end: float  # When the others could have it.
    joined: Transfer | None = None


class Repository:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._overheads = Overheads(settings)
        self.transfers: list[Transfer] = []  # In time order.
        self._cached: dict[Image, int] = defaultdict(int)
        self._last_use: dict[int, dict[Image, float]] = defaultdict(dict)  # Of each node's copies.
        self._users: dict[Image, set[Slot]] = defaultdict(set)

    def length(self, job: Request, tasks: int | None = None) -> float:
        each = self._settings.transfer_time
        if each is None:
            each = self._overheads.wire(_image(job).size_mb)
        if self._settings.transfer == "multicast":
            return each
        return snap(each * (sum(group.count for group in job.spec.tasks) if tasks is None else tasks))

    def soonest(self, job: Request, now: float) -> Delivery:
        length, start = self.length(job), now
        for transfer in self.transfers:
            if snap(start + length) <= transfer.start:
                break
            start = max(start, transfer.end)
        cached, end = self._cached[_image(job)], snap(start + length)
        joined = self._joinable(job)
        if joined and joined.end < end:
            return Delivery(cached, joined.start, joined.end, joined)
        return Delivery(cached, start, end)

    def _joinable(self, job: Request) -> Transfer | None:
        if self._settings.transfer != "multicast" or not self._settings.join_transfers:
            return None
        return next((t for t in self.transfers if not t.begun and t.owner.spec.image == job.spec.image), None)

    def attach(self, slot: Slot, delivery: Delivery) -> None:
        """Give a slot the transfer that its nodes need."""
        slot.needing = slot.nodes & ~delivery.cached
        if slot.needing:
            end = snap(delivery.start + self.length(slot.job, _tasks_on(slot)))
            slot.transfer = delivery.joined or Transfer(delivery.start, end, slot.job)

    def attach_late(self, slot: Slot, now: float) -> bool:
        """Give a reservation the latest transfer that ends by its start. False if there is no time."""
        image = _image(slot.job)
        copies = nodes_of(slot.nodes & self._cached[image])
        # As in Haizea, a copy counts only if it is known to be in use until then.
        slot.needing = slot.nodes - sum(1 << n for n in copies if self._last_use[n][image] >= slot.start)
        if not slot.needing:
            return True
        length, end = self.length(slot.job, _tasks_on(slot)), slot.start
        for transfer in reversed(self.transfers):
            if snap(end - length) >= transfer.end:
                break
            end = min(end, transfer.start)
        if snap(end - length) >= now:
            slot.transfer = Transfer(snap(end - length), end, slot.job)
        elif (joined := self._joinable(slot.job)) and joined.end <= slot.start:
            slot.transfer = joined
        return slot.transfer is not None

    def book(self, slot: Slot) -> None:
        image = _image(slot.job)
        self._users[image].add(slot)
        for node in nodes_of(slot.nodes & self._cached[image]):
            self._last_use[node][image] = max(self._last_use[node][image], slot.end)
        if (transfer := slot.transfer) and not transfer.begun:
            if not transfer.users:
                insort(self.transfers, transfer, key=lambda booked: (booked.start, booked.end))
            transfer.users[slot.job] = slot.needing

    def cancel(self, slot: Slot) -> None:
        self._users[_image(slot.job)].remove(slot)
        if (transfer := slot.transfer) and not transfer.begun:
            del transfer.users[slot.job]
            if not transfer.users:
                self.transfers.remove(transfer)

    def sending_for(self, slot: Slot) -> bool:
        """Is a transfer that this job booked under way?"""
        transfer = slot.transfer
        return bool(transfer and transfer.begun and transfer.owner is slot.job and transfer in self.transfers)

    @property
    def next_time(self) -> float:
        if not self.transfers:
            return NEVER
        return self.transfers[0].end if self.transfers[0].begun else self.transfers[0].start

    def close(self, now: float) -> None:
        while self.transfers and self.transfers[0].begun and self.transfers[0].end <= now:
            transfer = self.transfers.pop(0)
            for nodes in transfer.users.values() if self._settings.image_cache else ():
                for node in nodes_of(nodes):
                    self._keep(node, _image(transfer.owner), now)

    def open(self, now: float) -> Iterator[Copy]:
        while self.transfers and not self.transfers[0].begun and self.transfers[0].start <= now:
            transfer = self.transfers[0]
            transfer.begun = True
            for job, nodes in transfer.users.items():
                yield Copy(job, "transfer", nodes_of(nodes), transfer.end - transfer.start)
            self.close(now)

    def _keep(self, node: int, image: Image, now: float) -> None:
        """Cache an image, dropping unused ones, least recently used first, if that makes room."""
        copies = self._last_use[node]
        if image not in copies and self._settings.cache_size is not None:
            excess = image.size_mb + sum(copy.size_mb for copy in copies) - self._settings.cache_size
            unused = sorted((copy for copy in copies if not self._uses(node, copy)), key=copies.__getitem__)
            if excess > sum(copy.size_mb for copy in unused):
                return
            while excess > 0:
                dropped = unused.pop(0)
                excess -= dropped.size_mb
                del copies[dropped]
                self._cached[dropped] ^= 1 << node
        copies[image] = max([copies.get(image, now), *self._uses(node, image)])
        self._cached[image] |= 1 << node

    def _uses(self, node: int, image: Image) -> list[float]:
        return [slot.end for slot in self._users[image] if slot.nodes >> node & 1]


def _image(job: Request) -> Image:
    assert job.spec.image, "only a job with an image comes to the repository"
    return job.spec.image


def _tasks_on(slot: Slot) -> int:
    """How many of the job's tasks are on nodes that need the image."""
    return sum(
        (slot.needing & share.nodes).bit_count() * count
        for share in slot.placement or ()
        for _, count in share.tasks
    )
