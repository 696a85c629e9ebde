"""Tables of posts and members, however they were saved."""
