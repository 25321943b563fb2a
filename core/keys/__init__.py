"""Curves fitted to motion, and hand edits carried from one take to the next."""
