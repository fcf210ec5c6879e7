"""Pairs that one split repeats from another, and splits that have none."""
