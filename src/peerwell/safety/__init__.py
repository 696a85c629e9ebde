"""Finds posts that promote eating disorders, and posts by people in crisis."""
