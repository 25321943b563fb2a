"""Training small networks with numpy alone: gradients, layers, the optimiser, runs and their files."""
