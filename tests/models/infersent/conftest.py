from upstream_files import checkpoint, table, upstream, vectors  # noqa: F401
