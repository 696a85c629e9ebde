"""Makes the weights of the shipped safety screens, and their model card."""
