"""Searching the motion graph by branch and bound (Kovar, Gleicher and Pighin 2002)."""
