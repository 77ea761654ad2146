"""The places in a mosaic that are most likely to be wrong. Nothing here loads torch."""
