"""Asking members to help: whom to propose for which thread, and how much each has been asked."""
