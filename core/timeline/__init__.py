"""From a request to a timeline: stops, marks and timing. It names no engine."""
