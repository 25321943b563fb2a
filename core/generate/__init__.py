"""In-betweens and prompts, which a generative engine makes."""
