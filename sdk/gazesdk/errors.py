"""The errors that gazesdk raises."""


class GazeError(Exception):
    """Base of every error that gazesdk raises."""


class InputError(GazeError, ValueError):
    """A picture, an argument or a user's file is not what was expected."""


class BundleError(GazeError):
    """A model bundle is missing, damaged or of an unknown version."""


class BackendError(GazeError):
    """A backend is unavailable, or failed to load or run a network."""
