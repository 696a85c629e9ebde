"""What members talk about: themes, the subjects that are rising, and the questions most asked."""
