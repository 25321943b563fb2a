"""Fits a jump to the ground: its push, its flight and its landing, or a vault or a climb."""
