"""Finding photoreceptors: the classical detector, the networks, and their training."""
