"""Motion fields (Lee, Wampler, Bernstein, Popović and Popović 2010)."""
