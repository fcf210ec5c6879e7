"""One check of a model in each file, and the registry of them."""
