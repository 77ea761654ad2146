"""Labelled confocal and split-detector pairs of simulated retina."""

from ml.simulator.images import simulate, simulate_cones

__all__ = ["simulate", "simulate_cones"]
