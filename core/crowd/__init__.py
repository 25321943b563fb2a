"""Routes that keep walkers apart, and routes that other programs made."""
