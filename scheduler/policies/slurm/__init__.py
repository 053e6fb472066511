"""What only Slurm does: its priorities, limits and timers, and its main and backfill schedulers."""

from scheduler import compiled

compiled.prefer(__path__)
