"""Haizea's lease workload format, in XML."""

from scheduler.formats.lwf.reader import read

__all__ = ["read"]
