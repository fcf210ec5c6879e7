"""Training and fine-tuning of InferSent and the bag of words."""
