"""Directing and finishing put together: from a shot or a route to motion on the character."""
