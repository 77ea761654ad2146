"""The images and points behind each of the dashboard's figures."""
