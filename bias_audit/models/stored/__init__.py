"""Predictions that were made elsewhere: which pair each row answers, and which label it names."""
