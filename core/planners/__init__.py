"""Plans for many characters: who is where, and when."""
