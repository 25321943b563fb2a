"""Gets each engine ready for a built library, remembering what takes time."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from ..core.direct.moves import Cruise
from ..core.drive.driver import Engine, FieldEngine
from ..core.errors import StridepathError
from ..core.field import flow
from ..core.field.learn import Task, Values, compressed, learn
from ..core.field.states import States, find_successors, make_states
from ..core.graph.steer import Steerer, steering_table
from ..core.library.labels import IDLE
from ..core.matching import follow as matching
from ..core.matching.features import Features, Weights, make_features
from ..core.matching.live import Matcher
from ..core.work import Work
from . import cache
from .building import Built

ENGINES = ("graph", "matching", "field")


@dataclass(frozen=True)
class Tuning(Weights):
    """Matching's weights and look-ahead times, and for fields the N of "store the values of every Nth frame"."""

    compression: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.compression not in range(1, 31):
            raise StridepathError(f"Compression must be a whole number from 1 to 30, not {self.compression!r}")


def check(engine: str) -> None:
    if engine not in ENGINES:
        raise StridepathError(f"The engine must be one of {', '.join(ENGINES)}, not {engine!r}")


def features(built: Built, tuning: Tuning) -> Work[Features]:
    key = ("matching", built.key, repr(tuning))
    return cache.memory.get(key) or cache.memory.put(key, (yield from make_features(built.graph, tuning)))


def field(built: Built, gait: int, line: bool, tuning: Tuning) -> Work[flow.Field]:
    graph, key = built.graph, cache.digest(built.key, gait, line)
    if found := cache.memory.get(("field", key, tuning.compression)):
        return found
    task = Task(line, graph.library.body.scale, graph.usual_speed(gait), graph.usual_bearing(gait))
    learned = yield from cache.load("field", key, (States,))
    if learned is None:
        states = yield from make_states(graph, gait)
        learned = states, (yield from learn((yield from find_successors(states)), task))
        yield from cache.save("field", key, learned)
        cache.trim()
    values: Values = compressed(learned[1], learned[0].frames, tuning.compression)
    return cache.memory.put(("field", key, tuning.compression), flow.Field(graph, learned[0], task, values))


def cruise(
    built: Built, engine: str, gaits: Iterable[int], tuning: Tuning, pushes: dict[int, complex]
) -> Work[Cruise | None]:
    """How the engine travels along a path. None for the graph, which needs no help."""
    if engine == "graph":
        return None
    if engine == "matching":
        return partial(matching.cruise, (yield from features(built, tuning)))
    fields = {}
    for gait in set(gaits) - {IDLE}:
        fields[gait] = yield from field(built, gait, True, tuning)
    return lambda guide, tape, stretch, _rng: flow.cruise(fields[stretch.label], pushes, guide, tape, stretch)


def live(built: Built, engine: str, gaits: list[int], node: int, tuning: Tuning) -> Work[Engine]:
    graph = built.graph
    if engine == "matching":
        return Matcher((yield from features(built, tuning)), graph.nodes[node])
    tables, fields = {}, {}
    for gait in (*gaits, IDLE):
        if (table := cache.memory.get(key := ("steering", built.key, gait))) is None:
            table = cache.memory.put(key, (yield from steering_table(graph, gait)))
        tables[gait] = table
    if engine == "graph":
        return Steerer(graph, tables, node)
    for gait in gaits:
        fields[gait] = yield from field(built, gait, False, tuning)
    return FieldEngine(fields, Steerer(graph, tables, node), graph.library.frames[graph.nodes[[node]]])
