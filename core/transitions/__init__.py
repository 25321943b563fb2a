"""Where frames can be joined, and which of them can go on for ever (Kovar, Gleicher and Pighin 2002)."""
