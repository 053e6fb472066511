"""QCG job descriptions, alone or joined with an SWF file."""

from scheduler.formats.qcg.reader import read
from scheduler.formats.qcg.writer import write

__all__ = ["read", "write"]
