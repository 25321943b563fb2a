"""Characters in each other's company."""

import numpy as np
from stridepath import api
from stridepath.api.walkers import CrowdPlan, Staging, characters_for
from stridepath.core.crowd.route import Facing, Gaze, Route, Styling
from stridepath.core.work import run
from stridepath.scene.walkers import stored_walk


def test_a_walker_is_made_again_with_its_facings_styles_and_gazes(library):
    times, line = np.array([0.0, 3.0]), np.array([[0.0, 0, 0], [3.5, 0, 0]])
    conduct = {
        "facings": (Facing(1.0),),
        "styles": (Styling({"neutral": 1}, 1),),
        "gazes": (Gaze(1, 0.5, 1), Gaze((5, -5, 1), 2, 3)),
    }
    routes = [Route("Ann", times, line, **conduct), Route("Bob", times, line + (1, 1, 0))]
    characters = run(characters_for(library, None, api.Output()))
    ann, _ = run(CrowdPlan(routes, characters * 2, Staging(), None).staged("Pair"))
    route = stored_walk(api.redo_walker(library, ann.armature, api.route_curve(ann.armature)).armature).route
    assert (route.facings, route.styles, route.gazes[1]) == (conduct["facings"], conduct["styles"], conduct["gazes"][1])
    assert np.abs(route.gazes[0].target.at(np.array([0.0])) - (1, 1, 1.6)).max() < 0.12
    del ann.armature.animation_data.action["stridepath_route"]["conduct"]
    assert stored_walk(ann.armature).route.gazes == ()
