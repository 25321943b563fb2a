import bpy
import numpy as np
from staging import box
from stridepath import api


def test_a_drive_slows_on_stairs_and_its_take_ends_where_it_did(library):
    ground = [box((-3, -9, -1), (3, 3, 0)), *(box((-3, -9, 0), (3, -2 - 0.3 * n, 0.17 * (n + 1))) for n in range(8))]
    driver, track = api.driver(library, ground=ground), []
    for _ in range(270):
        driver.step((0, -1.25))
        driver.pose()
        track.append(driver.position[1])
    ahead = -np.array(track)
    speed = np.gradient(ahead) * 30
    assert speed[(ahead > 2.3) & (ahead < 3.8)].mean() < 0.6 * speed[ahead > 5.5].mean()
    bpy.context.scene.frame_set(driver.bake().frame_end)
    hips = library.armature.matrix_world @ library.armature.pose.bones["Hips"].head
    assert np.allclose(hips.xy, driver.position, atol=0.08) and hips.z > 8 * 0.17 + 0.8
