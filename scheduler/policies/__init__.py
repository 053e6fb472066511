"""The built-in policy, composed of queue order, backfilling, placement, preemption and power."""
