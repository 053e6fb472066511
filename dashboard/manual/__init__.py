"""The manual, served with the app."""
