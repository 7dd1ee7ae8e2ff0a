"""The default gaze network: channel selection on the eyes and the two halves of the face."""
