"""Steering a character one frame at a time."""
