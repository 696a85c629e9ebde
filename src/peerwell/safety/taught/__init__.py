"""Screens that an admin teaches by example, and that judge by meaning."""
