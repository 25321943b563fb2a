"""Motion matching (Clavet 2016; Holden and others 2020)."""
