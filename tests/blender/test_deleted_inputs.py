"""Whatever is deleted while a job runs, it finishes or is refused, and leaves nothing half made."""

import bpy
import pytest
from staging import make_rig
from stridepath import api
from stridepath.scene.scratch import list_all_ids

JOBS = {
    "follow_curve": lambda library, curve, rigs: api.follow_curve.work(library, curve, rigs[0]),
    "together": lambda library, curve, rigs: api.together.work(library, curve, rigs),
    "crowd": lambda library, curve, rigs: api.crowd.work(library, curve, 1, targets=rigs[0]),
    "wander": lambda library, _curve, rigs: api.wander.work(library, 1, target=rigs[0]),
}


@pytest.mark.parametrize("job", JOBS)
def test_deleting_the_character_stops_a_job_cleanly(job, library):
    def begun():
        rigs = [make_rig(), make_rig()]
        return JOBS[job](library, api.create_curve([(0, 0), (4, 0)]), rigs), rigs[0]

    library.build()
    steps = min(len(list(begun()[0])) for _ in range(2))
    for done in (1, steps // 2, steps - 1):
        (work, rig), before = begun(), list_all_ids()
        for _ in range(done):
            next(work)
        bpy.data.objects.remove(rig)
        with pytest.raises(api.StridepathError, match="deleted"):
            api.run(work)
        assert list_all_ids() <= before
