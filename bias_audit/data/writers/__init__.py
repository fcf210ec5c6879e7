"""A corpus's rows, back in files or in the objects that they came from."""
