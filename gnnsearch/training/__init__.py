"""One configuration, with all its repeats, to curves and weights."""
