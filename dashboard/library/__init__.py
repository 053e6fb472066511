"""Stored workloads, sites and tariffs."""
