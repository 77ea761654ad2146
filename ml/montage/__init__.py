"""Placing the tiles of one visit and eye among each other. Nothing here loads torch."""
