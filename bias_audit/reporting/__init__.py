"""The report: every shortcut's gain and verdict, on the corpus, its parts and its other splits."""
