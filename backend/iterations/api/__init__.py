"""The routes of iterations, models and cross-validation."""
