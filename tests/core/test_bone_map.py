from dataclasses import replace

import numpy as np
import pytest
from figures import ANIMAL_LEG, SCHEMES, figure, in_any_pose
from making import BODY, samples
from stridepath.core.arrays import X, Y, Z, dot, norm, unit
from stridepath.core.body import stance
from stridepath.core.body.anatomy import FINGER_ROLES, find_roles
from stridepath.core.body.body import make_body
from stridepath.core.body.loose_bones import attach_loose_ends
from stridepath.core.body.retarget import make_retargeter
from stridepath.core.errors import StridepathError
from stridepath.core.motion.skeleton import Skeleton


def mapped(skeleton, chosen=None):
    roles = find_roles(skeleton, skeleton.rest, chosen)
    return {role: skeleton.names[joint] for role, joint in roles.items() if role not in FINGER_ROLES}


def body_of(skeleton):
    roles = find_roles(skeleton, skeleton.rest)
    return make_body(skeleton, roles, stance.find_stance(skeleton, roles), floor=0)


def with_chains(skeleton, *chains):
    """Each chain is its parent's name, its own names, and the step from each head to the next."""
    names, parents, rest = list(skeleton.names), list(skeleton.parents), list(skeleton.rest)
    for above, chain, step in chains:
        parent = names.index(above)
        for name in chain.split():
            names.append(name)
            parents.append(parent)
            rest.append(rest[parent] + step)
            parent = len(names) - 1
    return Skeleton(tuple(names), tuple(parents), np.array(rest), np.r_[skeleton.tips, rest[len(skeleton) :]])


@pytest.mark.parametrize("kind", SCHEMES)
def test_a_random_figure_is_mapped_rightly(kind):
    for seed in range(40):
        rng = np.random.default_rng(seed)
        uneven = 0.15 if "nameless" in kind else 0.35
        made = figure(kind, rng, arms=seed % 5 > 0, uneven=uneven, loose_feet=seed % 4 == 0 and "halves" not in kind)
        assert mapped(attach_loose_ends(in_any_pose(made, rng))) == made.parts, seed


def test_wings_and_pigtails_are_not_taken_for_arms():
    made = figure("motionbuilder", np.random.default_rng(0), arms=False)
    chains = []
    for side, outward in (("L", Y), ("R", -Y)):
        chains.append(("Spine1", f"wing1.{side} wing2.{side} wing3.{side}", 0.3 * outward))
        chains.append(("Head", f"a.{side} b.{side} c.{side}", 0.1 * outward - 0.3 * Z))
    assert mapped(with_chains(made.skeleton, *chains)) == made.parts


def test_arms_with_no_hands_are_refused_unless_the_map_leaves_them_out():
    made = figure("motionbuilder", np.random.default_rng(0), arms=False)
    arms = [("Spine1", f"upper_arm.{side} forearm.{side}", 0.3 * way) for side, way in (("L", Y), ("R", -Y))]
    skeleton = with_chains(made.skeleton, *arms)
    with pytest.raises(StridepathError, match="left hand"):
        mapped(skeleton)
    assert mapped(skeleton, {"upper_arm.L": ""}) == made.parts


def test_numbered_fingers_are_counted_from_the_thumb():
    made = figure("makehuman", np.random.default_rng(0))
    fingers = [("wrist.L", " ".join(f"finger{n}-{k}.L" for k in (1, 2, 3)), 0.03 * Y) for n in range(5, 0, -1)]
    skeleton = with_chains(made.skeleton, *fingers)
    roles = find_roles(skeleton, skeleton.rest)
    assert [skeleton.names[roles[role]] for role in ("thumb1.L", "pinky3.L")] == ["finger1-1.L", "finger5-3.L"]


def test_arms_hang_where_the_clips_have_none():
    armless = body_of(figure("mixamo", np.random.default_rng(0), arms=False).skeleton)
    assert BODY.has_arms and not armless.has_arms
    motion = make_retargeter(armless, BODY)(make_retargeter(BODY, armless)(samples()["idle"].motion))
    for side in "LR":
        arm = BODY.arm(side)
        assert unit(motion.positions[:, arm.end] - motion.positions[:, arm.top])[:, 2].max() < -0.9


@pytest.mark.parametrize("backward", [False, True])
def test_an_animals_legs_keep_their_crouch_and_step_as_the_actor_does(backward):
    leg = ANIMAL_LEG.copy()
    if backward:
        leg[1:3] = (-0.2, 0.1, 0.52), (-0.05, 0.1, 0.08)
    skeleton = figure("biped", np.random.default_rng(1), leg=leg).skeleton
    body, source = body_of(skeleton), samples()["run turn 90"].motion
    assert body.crouches and np.allclose(body.skeleton.rest[body.legs[0].knee], skeleton.rest[body.legs[0].knee])
    motion, ours, theirs = make_retargeter(BODY, body)(source), body.legs[0], BODY.legs[0]
    thigh, shin = unit(np.diff(motion.positions[:, [ours.hip, ours.knee, ours.ankle]], axis=1)).swapaxes(0, 1)
    assert np.degrees(np.arccos(dot(thigh, shin))).mean() > 55
    heights = motion.positions[:, ours.toe, 2] - source.positions[:, theirs.toe, 2] * body.scale / BODY.scale
    assert np.abs(heights).mean() < 0.02


@pytest.mark.parametrize(
    ("back", "front", "four"), [(1.2, 0.8, True), (0.6, 1, True), (0.6, 0.62, False), (1.2, 0.3, False)]
)
def test_four_legs_are_told_from_crawling_and_from_a_level_trunk_with_small_arms(back, front, four):
    hips = Skeleton(("hips",), (-1,), Z[None], Z[None])
    chains = [("hips", "chest", back * X)]
    for side, outward in (("L", Y), ("R", -Y)):
        chains += [("hips", f"thigh.{side}", 0.1 * outward), (f"thigh.{side}", f"shin.{side} foot.{side}", -Z / 2)]
        chains += [
            ("chest", f"arm.{side}", 0.1 * outward),
            (f"arm.{side}", f"elbow.{side} hand.{side}", -Z * front / 2),
        ]
    skeleton = with_chains(hips, *chains)
    assert stance.is_on_four_legs(skeleton, find_roles(skeleton, skeleton.rest), skeleton.still()) == four


WORN = {  # how far down the trunk from the head it hangs, where it begins from there, and the step along it
    "scarf": (2, (-0.1, 0, 0.3), (0, 0, -0.13)),
    "hood": (1, (-0.08, 0, 0.02), (-0.02, 0, -0.12)),
    "hair": (0, (-0.1, 0, 0.15), (-0.02, 0, -0.15)),
    "backpack": (2, (-0.22, 0, 0.25), (0, 0, 0.2)),
}


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize("thing", WORN)
def test_what_a_figure_wears_is_not_taken_for_its_head(thing, named):
    down, start, step = WORN[thing]
    for seed in range(10):
        made = figure("motionbuilder", np.random.default_rng(seed))
        plain = made.skeleton
        parent = plain.chain_to(plain.names.index("Head"))[-1 - down]
        heads = plain.rest[parent] + start + np.arange(3)[:, None] * step
        names = [{"Neck": "Spine2", "Head": "Spine3"}.get(name, name) for name in plain.names]
        names += [f"{f'head_{thing}' if named else 'Bone'}.00{n}" for n in range(3)]
        parents = (*plain.parents, parent, len(plain), len(plain) + 1)
        skeleton = Skeleton(tuple(names), parents, np.r_[plain.rest, heads], np.r_[plain.tips, heads + step])
        assert mapped(skeleton) == made.parts | {"head": "Spine3"}, seed


@pytest.mark.parametrize("kind", [kind for kind in SCHEMES if "halves" not in kind])
def test_loose_feet_are_found_whatever_tips_an_importer_invents(kind):
    for seed in range(10):
        rng = np.random.default_rng(seed)
        made = figure(kind, rng, loose_feet=True)
        skeleton, tips = made.skeleton, made.skeleton.tips.copy()
        for side in "LR":
            shin = skeleton.names.index(made.parts[f"shin.{side}"])
            for joint in skeleton.subtree(shin):
                tips[joint] = skeleton.rest[joint] + norm(skeleton.offsets[shin]) * unit(rng.normal(size=3))
        assert mapped(attach_loose_ends(replace(skeleton, tips=tips))) == made.parts, seed
