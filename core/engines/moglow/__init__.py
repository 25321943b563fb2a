"""MoGlow: a conditional normalising flow that draws each pose, and tells how likely one is."""
