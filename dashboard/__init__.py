"""The Rackcast web workbench."""
