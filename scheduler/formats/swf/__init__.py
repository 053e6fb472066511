"""The Standard Workload Format, and DCworms's dialect of it."""

from scheduler.formats.swf.reader import read

__all__ = ["read"]
