"""The routes of iterations, models, cross-validation and the dashboard."""
