"""A pretrained sentence model, read from a folder, that tells how alike two texts are in meaning."""
