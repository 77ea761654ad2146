"""The dashboard's figures, and the images and points behind each."""
