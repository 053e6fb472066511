"""Stepping through a run, or through two side by side."""
