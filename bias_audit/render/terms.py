"""Definitions that stand under several tables, so that each can be read without the manual."""

INTERVALS = "Brackets hold 95% intervals."
GAIN = (
    "A rule's gain is its balanced accuracy (the mean of its accuracies on the labels) minus "
    "chance, in percentage points."
)
TOKENS = "Tokens are words and punctuation marks."
