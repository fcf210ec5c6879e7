"""One file for each audit, from a `Corpus` to its findings, and the parts that they share."""
