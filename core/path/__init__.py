"""Curves, following them, and the ground under them."""
