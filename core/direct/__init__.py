"""From a path and its cues to a performance."""
