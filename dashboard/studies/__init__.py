"""Several runs read together: comparisons, sweeps and the search for a size."""
