"""`api.Tuning`: the settings of all engines under one roof, of which each engine is given only its own."""

from dataclasses import dataclass, field, fields, make_dataclass
from typing import TYPE_CHECKING, TypeVar

from ..errors import public_class
from .contract import Engine
from .registry import ENGINES

S = TypeVar("S")

if TYPE_CHECKING:
    _AllSettings = object
else:
    _by_name = {each.name: each for engine in ENGINES for each in fields(engine.Settings)}
    _AllSettings = make_dataclass(
        "AllSettings",
        [(name, each.type, field(default=each.default, metadata=each.metadata)) for name, each in _by_name.items()],
        frozen=True,
    )


@public_class
@dataclass(frozen=True)
class Tuning(_AllSettings):
    """Takes the fields of every engine's settings."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, list):
                vars(self)[name] = tuple(value)
        for engine in ENGINES:
            self.settings_for(engine)

    def settings_for(self, engine: Engine[S]) -> S:
        names = [each.name for each in fields(engine.Settings)]  # type: ignore[arg-type]
        return engine.Settings(**{name: getattr(self, name) for name in names})
