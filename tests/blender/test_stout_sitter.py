"""A character whose pelvis's bone begins well below its hip joints."""

from staging import box, heads, imported
from stridepath import api


def test_its_trunk_is_not_taken_to_pass_through_the_seat(characters):
    library = api.import_clips(characters / "Knight.glb")
    knight = imported(characters / "Knight.glb")
    knight.scale = [0.8] * 3
    seat, floor = box((1.78, 0.78, 0.41), (2.22, 1.22, 0.45)), box((-2, -3, -0.1), (6, 3, 0))
    line = api.create_curve([(0, 0), (4, 0)])
    take = api.follow_curve(library, line, knight, ground=[floor, seat], cues=[api.Sit(2, seat)])
    hips = heads(knight, [api.bone_map(knight)["thigh.L"]], range(take.frame_start, take.frame_end, 5))[:, 0]
    on_seat = hips[hips[:, 1] > 0.8]
    assert len(on_seat) > 5 and on_seat[:, 2].min() > 0.5 and not take.report.faults
