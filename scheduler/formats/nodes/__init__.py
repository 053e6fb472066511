"""The lists of nodes that batch systems print."""
