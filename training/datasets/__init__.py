"""Readers of labelled gaze data. `opening.open_set` recognises each format."""
