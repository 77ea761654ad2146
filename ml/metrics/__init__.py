"""Density, spacing and regularity of a mosaic. Measured in pixels, and scaled when reported."""
