"""Models, one to a module, on shared layers with a repeat axis."""
