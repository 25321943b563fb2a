"""Keys for the things that characters carry."""
