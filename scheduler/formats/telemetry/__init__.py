"""Measured GPU metrics, as the tools of a cluster print them."""
