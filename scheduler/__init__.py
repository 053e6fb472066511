"""The Rackcast simulator."""
