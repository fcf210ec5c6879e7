"""The shortcuts, in `shortcuts/`, and what they share: their kinds, views, learners and gains."""
