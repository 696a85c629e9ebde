"""Who may sign in: staff, API keys, and members who come through the forum."""
