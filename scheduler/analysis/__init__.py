"""What a schedule amounts to: its audit, metrics, headlines and exports."""
