"""Accounting logs of batch systems."""
