"""A take with no curve starts where the character's earlier animation leaves it."""

import bpy
import numpy as np
import pytest
from staging import box, heads
from stridepath import api
from stridepath.core.arrays import to_xy


def stance_at(armature, frame):
    """The point between the hips, and the complex direction that they face."""
    bones = api.bone_map(armature)
    ((left, right),) = heads(armature, [bones["thigh.L"], bones["thigh.R"]], [frame])
    return (left + right) / 2, np.exp(1j * np.angle(to_xy(left - right) * -1j))


def drive(library, frame_start, output):
    driver = api.driver(library, "graph", frame_start=frame_start)
    for _ in range(10):
        driver.step((0, 1))
    return driver.bake(output=output)


TAKES = {
    "wander": lambda library, **given: api.wander(library, 1, **given),
    "drive": drive,
    "join": lambda library, **given: api.join_clips(library, "walk", "walk", **given),
    "clean up": lambda library, **given: api.clean_up_clip(library, clip="walk", **given),
}


@pytest.mark.parametrize(
    ("kind", "travel"), [*((kind, "hips") for kind in TAKES), ("wander", "object"), ("drive", "object")]
)
def test_it_goes_on_from_the_take_before_and_so_does_a_retake(kind, travel, library):
    output = api.Output(travel=travel)
    first = api.follow_curve(library, api.create_curve([(4, 0, 0.2), (4, 3, 0.2)]), output=output)
    hips, facing = stance_at(first.armature, first.frame_end)
    starts = []
    for _ in range(2):
        take = TAKES[kind](library, frame_start=first.frame_end + 1, output=output)
        starts.append(stance_at(take.armature, take.frame_start))
        bpy.context.scene.frame_set(take.frame_end)
    assert np.linalg.norm(starts[0][0] - hips) < 0.1 and abs(np.angle(starts[0][1] / facing)) < 0.3
    assert np.allclose(starts[0][0], starts[1][0], atol=1e-3) and abs(starts[0][1] - starts[1][1]) < 1e-3


def test_a_take_of_the_same_frames_starts_from_the_object(library):
    api.follow_curve(library, api.create_curve([(4, 0), (4, 3)]))
    assert np.allclose(api.wander(library, 1).track[0], library.armature.location, atol=0.1)


def test_a_cleaned_clip_takes_a_step_but_does_not_climb_a_table(library):
    track = api.clean_up_clip(library, clip="walk").track
    x, y, _ = track[len(track) // 2]
    floor = box((-20, -20, -0.2), (20, 20, 0))
    for height, rise in ((0.15, 0.15), (0.5, 0)):
        thing = box((x - 0.4, y - 0.4, height - 0.04), (x + 0.4, y + 0.4, height))
        take = api.clean_up_clip(library, clip="walk", ground=[floor, thing])
        assert take.track[:, 2].max() == pytest.approx(rise, abs=0.01)
