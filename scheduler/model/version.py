"""The package version, which every result records."""

__version__ = "1.3.0"
