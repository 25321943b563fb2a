"""The one list of what is done to motion once it is on the character. A pass is a function of a performance."""

from collections.abc import Callable
from enum import Flag, auto
from functools import partial
from typing import NamedTuple

from ..work import Progress, Work
from .acting.act import meet_goals
from .acting.door_steps import step_to_doors
from .acting.door_swing import swing_doors
from .acting.face import keep_facing
from .acting.fingers import pose_hands
from .acting.idle import keep_alive
from .acting.layer import hand_over_gestures, play_layers
from .acting.pose import strike_poses
from .acting.settling import time_spans_at_rest
from .acting.sit import take_seats
from .arms import clear_acting_arms, clear_arms, clear_planted_legs
from .feet.contacts import release_moving_feet
from .feet.plant import AT_OWN_HEIGHTS, GENERATED, plant_feet, rise_to_floor
from .feet.short_stride_run import calm_short_stride_run
from .flight import fall_freely
from .grip import keep_grip
from .kept import meet_kept_poses
from .lean import bank_into_bends, curve_spine, lean_into_climbs, lean_into_warps, pitch_to_slope
from .lying import keep_above_floor, keep_as_high_as_poses, keep_kneeling_above_floor, plant_standing_feet
from .performance import Performance
from .solve_head import lead_into_turns
from .tucking import tuck_arms, tuck_feet


class Origin(Flag):
    """Where motion comes from, which decides the passes that it needs."""

    TRAVEL = auto()  # an engine, along a path or driven
    CLIP = auto()  # one clip as it was performed, whose own bends need no help
    CLIMBING_CLIP = auto()  # likewise, over ground that is not known
    WORDS = auto()  # prompts with no curve
    GAP = auto()  # an in-between of the whole body, which is already in the world
    LEGS_GAP = auto()  # and of the legs alone

    CLIPS = CLIP | CLIMBING_CLIP
    GAPS = GAP | LEGS_GAP
    CAPTURED = TRAVEL | CLIPS
    GENERATED = WORDS | GAPS
    TAKES = CAPTURED | WORDS


class Pass(NamedTuple):
    run: Callable[[Performance], Performance]
    origins: Origin = Origin.TAKES
    acts: bool = False  # whether it sees the whole take, once that is planted. The others see half a minute at a time


PASSES = (
    Pass(release_moving_feet, Origin.TAKES | Origin.GAPS),
    Pass(keep_facing, Origin.CAPTURED),
    Pass(lead_into_turns, Origin.TRAVEL),
    Pass(lean_into_climbs, Origin.CAPTURED),
    Pass(calm_short_stride_run, Origin.CAPTURED),
    Pass(pitch_to_slope, Origin.CAPTURED),
    Pass(lean_into_warps, Origin.TRAVEL),
    Pass(bank_into_bends, Origin.TRAVEL),
    Pass(curve_spine, Origin.TRAVEL),
    Pass(keep_grip, Origin.TRAVEL),
    Pass(rise_to_floor),
    Pass(tuck_arms, Origin.CAPTURED),
    Pass(tuck_feet, Origin.TRAVEL),
    Pass(clear_arms, Origin.CAPTURED),
    Pass(meet_kept_poses),  # what comes before this may change any frame; what comes after must heed `freedom`
    Pass(plant_feet, Origin.TRAVEL),
    Pass(plant_standing_feet, Origin.CLIP),
    Pass(partial(plant_standing_feet, planting=GENERATED), Origin.GENERATED),
    Pass(partial(plant_feet, planting=AT_OWN_HEIGHTS), Origin.CLIMBING_CLIP),
    Pass(keep_above_floor, Origin.CLIP | Origin.WORDS),
    Pass(keep_kneeling_above_floor, Origin.TRAVEL),
    Pass(keep_as_high_as_poses, Origin.GAP),
    Pass(clear_planted_legs, Origin.CAPTURED),
    # From here on, planted feet stay planted. Only doors, sitting and key poses move them.
    Pass(step_to_doors, acts=True),
    Pass(take_seats, acts=True),
    Pass(time_spans_at_rest, acts=True),
    Pass(keep_alive, Origin.TRAVEL, acts=True),
    Pass(play_layers, acts=True),
    Pass(hand_over_gestures, acts=True),
    Pass(clear_acting_arms, acts=True),
    Pass(pose_hands, acts=True),
    Pass(strike_poses, acts=True),
    Pass(fall_freely, acts=True),
    Pass(swing_doors, acts=True),
    Pass(meet_goals, acts=True),
)


def run_passes(performance: Performance, origin: Origin) -> Performance:
    """Runs the passes that posture and plant motion of this origin."""
    for each in PASSES:
        if origin in each.origins and not each.acts:
            performance = each.run(performance)
    return performance


def act(performance: Performance, origin: Origin) -> Work[Performance]:
    """Runs the passes that carry out acting cues on a whole planted take."""
    acting = [each for each in PASSES if origin in each.origins and each.acts]
    for n, each in enumerate(acting):
        acted = each.run(performance)
        if acted is not performance:
            yield Progress("Acting", n / len(acting))
        performance = acted
    return performance
