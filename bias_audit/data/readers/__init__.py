"""Files and frames in; a `Corpus`, or predictions, out."""
