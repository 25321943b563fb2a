"""Takes written as the files that other programs read."""
