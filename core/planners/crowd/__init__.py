"""Routes that keep a crowd's walkers apart, and the stills of a background."""
