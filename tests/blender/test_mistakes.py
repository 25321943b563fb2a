"""A caller's mistake raises StridepathError, and changes nothing."""

import bpy
import numpy as np
import pytest
from staging import contents, empty
from stridepath import api

ARRAY = np.array([1.0, 2.0, 3.0])


@pytest.mark.parametrize("wrong", [{"unit": "cm"}, {"unit": ARRAY}, {"fps": "120"}, {"up": ["Y"]}])
def test_a_format_of_the_wrong_kind(wrong, library, folder):
    with pytest.raises(api.StridepathError, match=f"`{next(iter(wrong))}` must be"):
        api.import_clips(folder, **wrong)
    with pytest.raises(api.StridepathError, match=f"`{next(iter(wrong))}` must be"):
        api.reload_clip(library, "walk", **wrong)


@pytest.mark.parametrize("name", ["start", "end", "floor", "threshold"])
def test_a_setting_that_is_no_number(name, library, curve):
    setattr(library.settings if name == "threshold" else library.clips["walk"], name, np.nan)
    with pytest.raises(api.StridepathError, match=f"`{name}` of the"):
        api.follow_curve(library, curve)


def test_other_mistakes(library, curve):
    take, inspection, still, gone = api.follow_curve(library, curve), api.inspect(library), empty(), empty()
    bpy.data.objects.remove(gone)
    before = contents()
    for mistake, message in (
        (lambda: api.create_curve(gone), "points"),
        (lambda: api.create_curve([gone, gone]), "points"),
        (lambda: api.create_curve([(0, 0), (1, 0)], cyclic=ARRAY), "True or False"),
        (lambda: api.run(None), "in slices"),
        (lambda: api.run(api.inspect.work(library), 3), "a function"),
        (lambda: take.costs(fram=3), "Did you mean 'frame'"),
        (lambda: api.Output(travel=ARRAY), "Travel"),
        (lambda: api.Output(nla=ARRAY), "True or False"),
        (lambda: inspection.dropped(ARRAY), "no clip"),
        (lambda: inspection.transitions("walk", ARRAY), "no clip"),
        (lambda: inspection.transitions("walk"), "called wrongly"),
        (lambda: library.set_contact("walk", "foot.L", "x", 1, 9), "True or False"),
        (lambda: library.set_contact("walk", ARRAY, True, 1, 9), "The foot"),
        (lambda: library.ban_transition("walk", 10, "walk", 5000), "Frame 5000 is not in"),
        (lambda: library.ban_transition("walk", -7, "walk", 10), "Frame -7 is not in"),
        (lambda: api.set_arm_space(library.armature, 30), "from -0.5 to 1.2"),
        (lambda: api.follow_routes(library, still), "no animation"),
    ):
        with pytest.raises(api.StridepathError, match=message):
            mistake()
    assert contents() == before and not library.settings.bans and not library.clips["walk"].marks
