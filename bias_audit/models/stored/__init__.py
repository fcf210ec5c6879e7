"""Predictions that were made elsewhere: matched with a corpus's pairs, and read as labels."""
