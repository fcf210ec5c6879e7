"""Models: what one is, the kinds that can be loaded, a user's own, and saved predictions."""
