"""DCworms resource descriptions."""

from scheduler.formats.dcworms.reader import read

__all__ = ["read"]
