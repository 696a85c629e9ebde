"""Follows any forum through its RSS or Atom feed."""
