"""Builds the shipped mention detectors."""
