"""All that the parts of the simulator exchange."""
