"""The blockwise DCT. The work is done in C++ (`cpp_ext`)."""

from functools import lru_cache

import numpy as np

from gazesdk._native import KERNELS, Selection
from gazesdk.arrays import Floats, Pixels
from gazesdk.errors import InputError
from gazesdk.preprocess.channels import Channels, resolve_channels

KERNEL = KERNELS[0]
"""The instruction set in use: avx512, avx2, sse2, neon or plain."""


def block_dct(image: Pixels, channels: Channels, *, out: Floats | None = None) -> Floats:
    """Selected coefficients of each 8x8 block's orthonormal DCT, in Y, Cb and Cr.

    `image` is uint8: BGR (H, W, 3), grey (H, W) or (H, W, 1), or a batch of one of those, with
    sides that are multiples of 8. `channels` is "FD0" to "FD6", or indices. The result is float32
    (C, H / 8, W / 8), after the batch axis if there is one; `out` receives it if given.
    """
    if out is not None and type(channels) is tuple and getattr(image, "ndim", 0) == 4:
        # The encoder's call. For one face, the checks below would take as long as the transform.
        try:
            _selection(channels).transform(image, out)
            return out
        except (TypeError, ValueError):
            pass  # the checks below say why
    selection = _selection(resolve_channels(channels))
    if not isinstance(image, np.ndarray) or image.dtype != np.uint8:
        raise InputError(f"got {_describe(image)}; expected a uint8 array")
    pixels = image
    if image.ndim == 2 or (image.ndim == 3 and image.shape[2] not in (1, 3)):
        pixels = image[..., None]
    single = pixels.ndim == 3
    if single:
        pixels = pixels[None]
    count, height, width, planes = pixels.shape if pixels.ndim == 4 else (0, 0, 0, 0)
    if planes not in (1, 3) or (height | width) % 8 or not height or not width:
        raise InputError(
            f"got {_describe(image)}; expected (H, W), (H, W, 3) or a batch of them, "
            "with H and W positive multiples of 8"
        )
    shape = (count, selection.size, height // 8, width // 8)[single:]
    if out is None:
        out = np.empty(shape, np.float32)
    try:
        selection.transform(pixels, out[None] if single else out)
    except (TypeError, ValueError):
        raise InputError(
            f"out: got {_describe(out)}; "
            f"expected a writable, contiguous float32 array of shape {shape}"
        ) from None
    return out


def _describe(value: object) -> str:
    if isinstance(value, np.ndarray):
        return f"a {value.dtype} array of shape {value.shape}"
    return "None" if value is None else f"a {type(value).__name__}"


@lru_cache(maxsize=64)
def _selection(channels: Channels) -> Selection:
    return Selection(resolve_channels(channels))
