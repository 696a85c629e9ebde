"""Public calls that only forward. `Community` mixes in those that need a workspace."""
