"""Finding faces, following them from frame to frame, and their head poses."""
