"""Faces over time: steady ids and smoothing."""

from gazesdk.tracking.tracker import Tracker

__all__ = ["Tracker"]
