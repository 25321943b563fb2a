"""Curves, following them, and the set and the ground under them."""
