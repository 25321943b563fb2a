"""Previews and control video."""
