"""The papers' networks, and the registry that builds any network by name."""
