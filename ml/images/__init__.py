"""Image files: reading their pixels, and writing plain copies."""
