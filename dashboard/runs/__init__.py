"""Runs: asking for one, carrying it out, and its page."""
