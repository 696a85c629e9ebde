"""Labels: collecting them, and the classifiers that learn from them."""
