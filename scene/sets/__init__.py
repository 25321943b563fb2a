"""Curves, ground, furniture and targets, read from the scene as arrays."""
