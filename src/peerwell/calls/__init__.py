"""Groups of `Community`'s calls, which it mixes in. Like it, they only forward."""
