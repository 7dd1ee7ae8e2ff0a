"""From a frame to a network's input."""

from gazesdk.preprocess.dct import block_dct

__all__ = ["block_dct"]
