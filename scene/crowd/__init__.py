"""The objects that play a crowd."""
