def test_a_way_is_clicked_and_one_is_offered_for_a_blocked_curve(interface):
    interface("sets.py")
