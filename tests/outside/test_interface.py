def test_three_steps_with_the_mouse(interface):
    interface("three_steps.py")


def test_every_panel_draws_and_the_inspector_works(interface):
    interface("panels.py")


def test_driving_by_keys_and_mouse(interface):
    interface("drive.py")


def test_live_update_follows_the_hand(interface):
    interface("live.py")


def test_a_span_has_handles_and_live_update_follows_its_target(interface):
    interface("spans.py")


def test_training_stops_resumes_and_outlives_undo(interface):
    interface("training.py")


def test_an_edit_and_its_live_answer_are_undone_together(interface):
    interface("live_undo.py")


def test_esc_for_another_tool_leaves_long_work_running(interface):
    interface("escape.py")
