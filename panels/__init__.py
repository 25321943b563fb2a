"""The sidebar, and what is drawn in the viewport."""
