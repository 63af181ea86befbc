"""The layers that networks are made of. Every signal is [repeats, rows, width], and every weight [repeats, ...]."""
