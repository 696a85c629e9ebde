"""The report for trustees and funders, as a page and as a file."""
