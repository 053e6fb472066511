"""GPU metrics and Moab's records: of a measured log, and of a run."""
