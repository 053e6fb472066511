"""A CSV of jobs or of nodes, under Rackcast's headings or under any that a mapping explains."""

from scheduler.formats.sheet.reader import read
from scheduler.formats.sheet.writer import write

__all__ = ["read", "write"]
