"""Measures, intervals, agreement and samples."""
