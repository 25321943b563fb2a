"""Puts an engine's frames on the character: fitting, posture, feet, acting and the report."""
