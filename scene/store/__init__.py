"""What a .blend holds of the artist's decisions, and its upgrades."""
