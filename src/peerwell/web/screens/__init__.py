"""The Screens page: a community's own screens, and the sensitivity of each."""
