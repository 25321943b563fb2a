"""Every engine. Files store an engine by its place here, so add new ones at the end."""

from typing import NamedTuple

from ..errors import StridepathError
from .contract import Engine
from .diffusion.engine import DIFFUSION
from .field.engine import FIELD
from .graph.engine import GRAPH
from .matching.engine import MATCHING
from .moglow.engine import MOGLOW
from .phased.engine import DEEP_PHASE, LOCAL_PHASE, PFNN
from .vae.engine import VAE

ENGINES: tuple[Engine, ...] = (
    GRAPH,
    MATCHING,
    FIELD,
    PFNN,
    LOCAL_PHASE,
    DEEP_PHASE,
    DIFFUSION,
    MOGLOW,
    VAE,
)
FOR_CURVES = GRAPH.name  # by default, and for Live Update's drafts
FOR_DRIVING = MATCHING.name


class PlainChoice(NamedTuple):
    """An engine, as it is offered to an artist: by what it gives."""

    engine: Engine
    title: str
    description: str


PLAIN_CHOICES = (
    PlainChoice(GRAPH, "Closest to the Clips", "Plays the clips themselves, and plans ahead. It needs no training"),
    PlainChoice(DEEP_PHASE, "Quickest to Answer", "Turns and stops soonest when it is driven. It trains first"),
    PlainChoice(VAE, "Never Repeating", "Makes every stride a little different. It trains first"),
)


def find_engine(name: object) -> Engine:
    for engine in ENGINES:
        if isinstance(name, str) and engine.name == name:
            return engine
    raise StridepathError(f"The engine must be one of {', '.join(engine.name for engine in ENGINES)}, not {name!r}")
