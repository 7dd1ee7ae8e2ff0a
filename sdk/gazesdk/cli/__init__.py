"""The `gazesdk` command."""
