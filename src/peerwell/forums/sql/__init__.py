"""What XenForo and phpBB share: a forum as rows of MySQL, from a dump or a live database."""
