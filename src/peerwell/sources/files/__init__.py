"""The files of an export, and the lines and rows in them."""
