"""The one error type that callers need to catch."""

import difflib
import inspect
from collections.abc import Callable, Iterable
from functools import wraps
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


class StridepathError(Exception):
    """A request or input that cannot be served. The message names the thing and the remedy."""


class NoPlanFound(StridepathError):
    """A sound request that one way of making motion could not meet. Another way may, so planners catch it."""


def suggest_spelling(word: str, known: Iterable[str]) -> str:
    """A "Did you mean" to end an error about an unknown word, or nothing if no known word is close."""
    close = difflib.get_close_matches(word, list(known), 1)
    return f". Did you mean {close[0]!r}?" if close else ""


def public(function: Callable[P, T]) -> Callable[P, T]:
    """Makes a missing, extra or misspelt argument a StridepathError, as every other mistake of a caller's is."""

    @wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return function(*args, **kwargs)
        except TypeError:
            _check_arguments(function, args, kwargs)
            raise

    return wrapper


def public_class(kind: type[T]) -> type[T]:
    """Makes a missing, extra or misspelt argument to the class's constructor a StridepathError."""
    kind.__init__ = public(kind.__init__)  # type: ignore[method-assign]
    return kind


def _check_arguments(function: Callable[..., object], args: tuple[object, ...], kwargs: dict[str, object]) -> None:
    signature, name = inspect.signature(function), function.__qualname__.removesuffix(".__init__")
    for unknown in kwargs.keys() - signature.parameters.keys():
        raise StridepathError(
            f"{name} has no option {unknown!r}{suggest_spelling(unknown, signature.parameters)}"
        ) from None
    try:
        signature.bind(*args, **kwargs)
    except TypeError as error:
        raise StridepathError(f"{name} was called wrongly: {error}") from None
