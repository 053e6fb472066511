"""The clock, the events, and who holds what. It decides nothing: a policy does."""

from scheduler import compiled

compiled.prefer(__path__)
