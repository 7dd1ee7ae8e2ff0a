"""Timing the pipeline on this device, for `gazesdk bench`."""
