"""The buttons. Each reads the sidebar's settings, calls the API, and reports."""
