"""Files and frames in, a `Corpus` out: formats, columns, labels and tokens."""
