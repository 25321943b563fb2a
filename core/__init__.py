"""Motion synthesis on plain arrays: numpy and the standard library only.

Metres, seconds and radians; Z is up; quaternions are `wxyz`; parents come before children; frame
ranges are half-open. A point on the floor is the complex number x + iy, and a heading is an angle
counter-clockwise from +X.
"""
