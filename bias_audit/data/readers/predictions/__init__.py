"""Predictions as tools write them, not yet matched with a corpus."""
