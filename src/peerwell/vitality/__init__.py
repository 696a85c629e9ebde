"""How a community and its groups are doing."""
