"""Who performs: a library, an engine that is ready for it, and a character."""

from dataclasses import dataclass, replace

from ..body.body import Body
from ..body.idling import LIVELINESS
from ..body.retarget import Retargeter
from ..engines.contract import Model
from ..library.library import MotionLibrary
from ..path.ground import Ground
from ..pose.pipeline import Finisher
from ..request.shot import Clock


@dataclass(frozen=True, eq=False)
class Performer:
    library: MotionLibrary
    engine: str
    model: Model
    retargeter: Retargeter
    notes: tuple[str, ...] = ()  # on the model, for every report
    liveliness: float = LIVELINESS

    @property
    def body(self) -> Body:
        """The character's body, which is not the library's."""
        return self.retargeter.target

    @property
    def size(self) -> float:
        """The character's, beside an adult's."""
        return self.body.scale

    @property
    def ratio(self) -> float:
        """The character's size over the library's."""
        return self.retargeter.ratio

    def finisher(self, ground: Ground, clock: Clock) -> Finisher:
        finisher = Finisher(self.library, self.retargeter, ground, clock, self.engine, notes=self.notes)
        return replace(finisher, liveliness=self.liveliness, shortcomings=self.model.shortcomings)
