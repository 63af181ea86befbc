"""Graphs, their labels and splits, and where they come from."""
