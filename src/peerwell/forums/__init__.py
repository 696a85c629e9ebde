"""A folder for each forum program, with all that knows its name."""
