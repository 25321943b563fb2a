"""The one error type that callers need to catch."""


class StridepathError(Exception):
    """A request or input that cannot be served. The message names the thing and the remedy."""
