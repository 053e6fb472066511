"""A Slurm configuration: what it holds, what its parameters mean, and how a what-if changes it."""
