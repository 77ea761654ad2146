"""Following each cone through the images of one retina. Nothing here loads torch."""
