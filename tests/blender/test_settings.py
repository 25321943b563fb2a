"""A setting is declared once, and the API, the sidebar and the command line all agree with the declaration."""

import inspect

import bpy
import pytest
from stridepath import api
from stridepath.cli import arguments, jobs
from stridepath.cli.options import COMMON
from stridepath.core.request.options import options_of
from stridepath.scene import settings
from stridepath.scene.store.options import read_settings

TAKE, CURVE = settings.TakeSettings, settings.CurveSettings
CALLS = {  # with its command, and the settings that it takes
    api.follow_curve: ("walk", [TAKE, CURVE]),
    api.together: ("together", [TAKE, CURVE, settings.AbreastSettings]),
    api.meet: ("together", [TAKE, CURVE, settings.MeetingSettings]),
    api.follow_leader: ("together", [TAKE, CURVE, settings.FollowingSettings]),
    api.crowd: ("crowd", [TAKE, settings.CrowdSettings]),
    api.follow_routes: ("routes", [TAKE]),
    api.simulate: ("simulate", [TAKE, settings.SimulationSettings]),
}


@pytest.mark.parametrize("call", CALLS, ids=lambda call: call.__name__)
def test_a_call_has_the_declared_defaults_and_its_command_and_job_have_its_options(call):
    command, kinds = CALLS[call]
    parameters = inspect.signature(call).parameters
    shared = [option for kind in kinds for option in options_of(kind) if option.name in parameters]
    job_keys = next((keys for name, keys in jobs.KINDS.values() if name == command), None)
    assert len(shared) >= 3
    for option in shared:
        default = parameters[option.name].default
        if (call, option.name) not in ((api.follow_curve, "polish"), (api.crowd, "count")):
            assert default == option.default, option.name
        assert option.name in arguments.COMMANDS[command][1] | COMMON
        assert job_keys is None or option.name in job_keys


def test_a_new_scenes_sidebar_has_the_declared_defaults():
    sidebar = bpy.context.scene.stridepath
    groups = {TAKE: sidebar, CURVE: sidebar, api.Output: sidebar} | dict.fromkeys(
        settings.FORMATIONS.values(), sidebar.company
    )
    for kind, group in groups.items():
        for name, value in read_settings(group, kind).items():
            assert value == pytest.approx(getattr(kind(), name)), name


def test_zero_in_the_sidebar_stands_for_none_only_where_it_is_no_value():
    sidebar = bpy.context.scene.stridepath
    sidebar.crowd.standing, sidebar.crowd.variation, sidebar.label = 0, 0.125, " run "
    crowd, along = read_settings(sidebar.crowd, settings.CrowdSettings), read_settings(sidebar, CURVE)
    assert (crowd["standing"], crowd["speed_spread"], along["label"], along["speed"]) == (0, 0.125, "run", None)


@pytest.mark.parametrize(
    ("kind", "wrong"),
    [
        (TAKE, {"seed": -1}),
        (TAKE, {"polish": "yes"}),
        (CURVE, {"speed": "fast"}),
        (CURVE, {"loop": None}),
        (settings.MeetingSettings, {"frame": 1.5}),
        (settings.CrowdSettings, {"steering": "psychic"}),
        (settings.CrowdSettings, {"hold": 250}),
    ],
)
def test_a_wrong_value_is_refused_by_its_name(kind, wrong):
    with pytest.raises(api.StridepathError, match=f"`{next(iter(wrong))}` must be"):
        kind(**wrong)
