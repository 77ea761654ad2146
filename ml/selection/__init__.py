"""Which unlabelled images the graders should correct next, and why."""
