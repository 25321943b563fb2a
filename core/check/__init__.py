"""Judges a finished take from its joints, the request, the set and the library, and trusts no pass."""
