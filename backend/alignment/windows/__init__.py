"""A protocol's windows on a montage."""
