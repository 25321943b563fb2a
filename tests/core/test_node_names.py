from stridepath.core.motion.node_names import NodeNames


def test_names_that_an_engine_would_confuse_are_numbered():
    nodes = NodeNames()
    given = [nodes.claim(name) for name in ("head", "Head", "HEAD", "Cube.001", "Cube001", "a b", "a_b")]
    assert given == ["head", "Head_2", "HEAD_3", "Cube.001", "Cube001_2", "a b", "a_b_2"]


def test_only_a_skeleton_that_clashes_gets_a_namespace():
    nodes = NodeNames()
    assert nodes.claim_skeleton(["root", "Hips"], "Ann") == ("root", "Hips")
    assert nodes.claim_skeleton(["base", "pelvis"], "Bob") == ("base", "pelvis")
    assert nodes.claim_skeleton(["Root", "hand.L"], "Cy") == ("Cy:Root", "Cy:hand.L")


def test_the_longest_names_stay_apart_and_fit_in_blender():
    nodes, bones = NodeNames(), ["é" * 31 + side for side in "LR"] + ["b" * 40]
    given = [name for n in range(30) for name in nodes.claim_skeleton(bones, "ü" * 29 + f".{n:03}")]
    assert len(set(given)) == 90 and max(len(name.encode()) for name in given) <= 63
    assert given[-1].endswith(".029:" + "b" * 40)
