"""Things that predict or learn: word vectors, checkpoints, InferSent and its training."""
