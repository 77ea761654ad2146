"""Simulated projects to try Coneloop on."""
