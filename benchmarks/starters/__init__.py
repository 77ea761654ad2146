"""The data and the recipes behind the starter models."""
