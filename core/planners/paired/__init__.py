"""Acts that two characters perform together, each as ordinary cues for both."""
