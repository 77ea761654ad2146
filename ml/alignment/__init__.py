"""Aligning two images of one retina by the pattern of their cones. Nothing here loads torch."""
