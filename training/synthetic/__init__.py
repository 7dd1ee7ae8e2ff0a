"""Rendered heads whose gaze, pose and landmarks are known exactly."""
