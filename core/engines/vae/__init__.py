"""Motion VAE, after Ling and others (2020)."""
