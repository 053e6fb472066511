"""A log as it happened. It becomes a result like a run's, with no simulation."""
