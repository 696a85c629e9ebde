"""How a community and its groups are doing. `facade.Vitality` is the way in."""
