"""QCG job descriptions, alone or joined with an SWF file."""

from scheduler.formats.qcg.reader import read

__all__ = ["read"]
