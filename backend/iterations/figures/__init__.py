"""Scores, corrections and reflectivity: what the dashboard shows."""
