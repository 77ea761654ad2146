"""Files in: sorted, read, planned without touching the project, then committed all at once."""
