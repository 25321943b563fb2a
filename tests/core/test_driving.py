"""A driven pack answers its keys as a game's character does."""

from dataclasses import replace

import numpy as np
import pytest
from data import need
from making import BODY, driver, pack, performer, real_library, sample_library
from stridepath.core.arrays import runs
from stridepath.core.clips.frames import Frames
from stridepath.core.clips.labels import IDLE, RUN, WALK
from stridepath.core.path.ground import Ground
from stridepath.core.pose.feet.live_strides import LiveStrides
from stridepath.core.pose.report import find_sources
from stridepath.core.request.shot import Clock
from stridepath.core.work import run


def driven(*keys, library=None, gaits=(WALK, RUN)):
    """The steering, its places and its speeds, after each (frames, velocity) in turn."""
    steering = driver(library or pack(), "matching", gaits)
    for count, velocity in keys:
        for _ in range(count):
            steering.step(complex(velocity))
    places = np.array(steering.places)
    return steering, places, np.abs(np.diff(places)) * 30


@pytest.mark.parametrize("held", [50, 54, 58])
def test_a_run_is_reached_and_left_in_about_a_second(held):
    _, places, speed = driven((held, 3), (45, 0))
    assert speed[12] > 1 and speed[33] > 2.8
    assert speed[held + 38 :].max() < 0.05 and abs(places[-1] - places[held]) < 2.2


def test_it_turns_about_on_the_spot_before_it_sets_off():
    _, places, _ = driven((60, -1.25))
    assert places.real.max() < 0.05 and np.abs(places.imag).max() < 0.2 and places[-1].real < -0.7


@pytest.mark.parametrize("gaits", [(WALK, RUN), (RUN,)])
def test_a_runner_brakes_to_reverse(gaits):
    _, places, speed = driven((50, 3), (90, -3), gaits=gaits)
    assert speed[50:].min() < 1 and np.ptp(places.imag) < 1 and (places[-1] - places[-2]).real * 30 < -2.7


@pytest.mark.parametrize("velocity", [1.2, 1.2j, -1.2j])
def test_a_capture_with_no_start_sets_off_at_once(velocity):
    library = real_library(need("mocap") / "cmu_09" / "09_12.bvh")
    assert driven((25, velocity), library=library, gaits=(WALK,))[2][-5:].mean() > 0.8


def test_the_steady_end_of_a_made_move_is_named_for_its_gait():
    library = pack()
    stop = next(n for n, clip in enumerate(library.clips) if clip.name == "walk stop")
    first, (braking, _) = library.bounds[stop], library.clips[stop].ramp
    names = [find_sources(library, first + np.arange(count), 1, 30)[0].clip for count in (braking, braking + 15)]
    assert names == ["walk", "walk stop"] and library.frames.label[first] != IDLE


def test_a_driven_run_takes_every_tread_in_quick_steps():
    def height(points):
        return 0.17 * np.clip(np.floor((points[..., 0] - 5) / 0.28) + 1, 0, 8)

    ground, acting = Ground(height, np.zeros(1), np.zeros(1), np.zeros(1, bool)), performer(pack(), "matching")
    steering, strides = driver(pack(), "matching", (WALK, RUN)), LiveStrides(pack(), acting.retargeter, ground, 0j, 0.0)
    for _ in range(160):
        steering.step(3 + 0j, strides.shares[-1])
        frame = steering.frames[-1]
        strides.step(replace(frame, step=frame.step * steering.strides[-1]), steering.headings[-2])
    stride = np.array(strides.shares) * steering.strides
    result = run(
        acting.finisher(ground, Clock(1, 30)).freely(
            Frames.concatenate(steering.frames), np.zeros(3), 0.0, stride=stride
        )
    )
    heights = BODY.soles(result.motion)[:, :, 1, 2]
    plants = sorted((a, heights[a:b, leg].min()) for leg in (0, 1) for a, b in runs(result.contacts[:, leg]))
    climbed = [(frame, round(z / 0.17)) for frame, z in plants if 0 < round(z / 0.17) < 8]
    assert [tread for _, tread in climbed] == list(range(1, 8)) and climbed[-1][0] - climbed[0][0] < 6 * 10


@pytest.mark.parametrize("held", [100, 108, 115])
def test_a_gait_with_turns_and_no_captured_stop_is_left_as_soon_as_a_loop_is(held):
    library = sample_library("walk", "walk veer 30", "run")
    assert library.gaits[WALK].can_turn and (WALK, IDLE) not in library.captured_changes
    steering, _, speed = driven((held, 1.2), (70, 0), library=library)
    assert speed[held + 36 :].max() < 0.05 and steering.frames[-1].label[0] == IDLE


def test_an_engine_that_never_finishes_its_stop_is_stopped():
    steering = driver(sample_library(), "matching", (WALK,))
    for _ in range(90):
        steering.step(1.2)
    engine_step = steering.controller.step

    def dawdle(control):
        frame = engine_step(replace(control, velocity=1.2, gait=WALK))
        return replace(frame, step=0.5 * frame.step)

    steering.controller.step = dawdle
    for _ in range(90):
        steering.step(0j)
    assert abs(steering.places[-1] - steering.places[-30]) < 0.02
