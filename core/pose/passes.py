"""What is done to every take once it is on the character, in order. A pass is a function of a performance."""

from collections.abc import Callable, Sequence

from .acting.face import keep_facing
from .acting.look import lead_into_turns
from .arms import clear_arms, clear_planted_legs
from .feet.contacts import release_moving_feet
from .feet.plant import plant_feet, rise_to_floor
from .feet.scurry import scurry
from .kept import meet_kept_poses
from .lean import bank_into_bends, curve_spine, lean_into_climbs, pitch_to_slope
from .performance import Performance
from .tucking import tuck_arms

Pass = Callable[[Performance], Performance]

PASSES: tuple[Pass, ...] = (
    release_moving_feet,
    keep_facing,
    lead_into_turns,
    lean_into_climbs,
    scurry,
    pitch_to_slope,
    bank_into_bends,
    curve_spine,
    rise_to_floor,
    tuck_arms,
    clear_arms,
    meet_kept_poses,  # what comes before this may change any frame; what comes after must heed `freedom`
    plant_feet,
    clear_planted_legs,
)


def run_passes(performance: Performance, passes: Sequence[Pass] | None = None) -> Performance:
    for each in passes or PASSES:
        performance = each(performance)
    return performance
