"""Characters who walk together, follow a leader or meet."""
