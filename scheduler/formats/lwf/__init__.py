"""Haizea's lease workload format, in XML."""

from scheduler.formats.lwf.reader import read
from scheduler.formats.lwf.writer import write

__all__ = ["read", "write"]
