"""A project's models: their files, what they learned from, and which are in use."""
