"""DCworms resource descriptions."""

from scheduler.formats.dcworms.reader import read
from scheduler.formats.dcworms.writer import write

__all__ = ["read", "write"]
