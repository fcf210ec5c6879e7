"""The learners that the shortcuts' rules share."""
