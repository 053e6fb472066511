"""What a policy is told."""

from scheduler.engine.request import Request


class Events:
    """What happened at one instant."""

    def __init__(self, now: float) -> None:
        self.now = now
        self.ended: list[Request] = []
        self.suspended: list[Request] = []  # Their state is saved, and they are in the queue again.
        self.arrived: list[Request] = []  # New in the queue: submitted, and held back by nothing.
        self.powered: list[int] = []  # Nodes that have reached the power state they were sent to.
        self.timer = False
