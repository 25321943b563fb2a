"""Clips read from files and actions, and the libraries and models that are built from them."""
