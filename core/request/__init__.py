"""A shot and its cues, checked, as plain data."""
