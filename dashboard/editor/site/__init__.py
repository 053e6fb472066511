"""The visual editor of a site."""
