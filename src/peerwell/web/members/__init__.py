"""What members see: their own page, reached by signing in through the forum."""
