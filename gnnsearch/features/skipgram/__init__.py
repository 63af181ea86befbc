"""Skip-gram on random walks, behind the `deepwalk` feature."""
