"""Files out: the images are chosen and named, then written into one zip."""
