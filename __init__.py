"""Stridepath: draw a curve, and get a character walking it, made from your own motion capture."""


def register() -> None:
    from . import registration

    registration.register()


def unregister() -> None:
    from . import registration

    registration.unregister()
