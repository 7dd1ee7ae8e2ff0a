"""The papers' tables, measured again beside the published figures."""
