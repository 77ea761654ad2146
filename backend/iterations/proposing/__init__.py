"""Detecting points in a project's images, and choosing images for the queues."""
