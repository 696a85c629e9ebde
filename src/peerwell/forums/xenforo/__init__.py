"""XenForo 2."""
