"""The site: its pages, its JSON API and the guards in front of both."""
