"""Scripts: their beats, their text, and the staging of them as shots."""
