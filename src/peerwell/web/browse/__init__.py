"""A thread's page, and a member's."""
