"""Evaluations as reports, and running any report again from its manifest."""
