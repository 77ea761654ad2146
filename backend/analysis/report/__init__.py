"""A study as one HTML file, which needs no other and prints well."""
