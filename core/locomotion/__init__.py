"""How a body gets about, whatever engine moves it: a gait's limits, speed, stride and procedural moves."""
