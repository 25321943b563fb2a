"""Checks and plans behind the documented calls. Nothing here is promised to scripts."""
