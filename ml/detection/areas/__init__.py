"""The areas of an image that cannot be graded, and why."""
