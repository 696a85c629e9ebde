"""The guided start: where the community lives, its arrival, and what is left to set up."""
