"""The built-in policy, composed of queue order, backfilling, placement, preemption and power."""

from scheduler import compiled

compiled.prefer(__path__)
