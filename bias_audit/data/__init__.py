"""The `Corpus`: its pairs, label scheme, tokens, folds and parts."""
