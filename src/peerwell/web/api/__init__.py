"""The JSON API, and the page that describes it."""
