"""Plotly figures, as plain dicts, of a result and a view of it. Nothing here needs Django or plotly."""
