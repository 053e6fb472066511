"""Changing workloads and sites, and telling how two of them differ."""
