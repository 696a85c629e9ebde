"""Learns the ranker by replaying a community's history, and measures it."""
