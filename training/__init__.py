"""Scripts that rebuild the shipped weights."""
