def test_clean_up_clip_in_the_interface(interface):
    interface("clean_up.py")
