"""Commands for groups' vitality."""
