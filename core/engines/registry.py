"""Every engine. Files store an engine by its place here, so add new ones at the end."""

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


def find_engine(name: object) -> Engine:
    for engine in ENGINES:
        if isinstance(name, str) and engine.name == name:
            return engine
    raise StridepathError(f"The engine must be one of {', '.join(engine.name for engine in ENGINES)}, not {name!r}")
