"""Solves one shot, from its cues to its finished motion."""
