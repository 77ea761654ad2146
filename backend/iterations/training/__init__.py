"""Iterations and cross-validations, from a lead's choices to a new model."""
