"""How a body gets about, whatever engine moves it: the limits of a gait, its speed and its stride."""
