"""Cellpose and StarDist, each run in an environment of its own on what `prepare` writes."""
