"""Synthetic clips and a mannequin, for when there is no capture at hand."""
