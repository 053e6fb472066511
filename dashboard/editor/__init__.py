"""Editing what the library holds."""
