"""Node features, one to a module, and their cache."""
