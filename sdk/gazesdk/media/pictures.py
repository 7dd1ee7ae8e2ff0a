"""Reading and writing picture files."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from gazesdk.arrays import Pixels
from gazesdk.errors import GazeError, InputError
from gazesdk.files import write_files
from gazesdk.inputs import MAX_MEGAPIXELS
from gazesdk.media.frames import path_label

WRITABLE_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff")
# HEIC cannot be decoded. It is listed so that it is reported, not passed over in a folder.
PICTURE_SUFFIXES = (*WRITABLE_SUFFIXES, ".jfif", ".avif", ".pgm", ".ppm", ".heic", ".heif")

Image.init()
# Only these: Pillow would hand a PostScript file named photo.jpg to Ghostscript.
_FORMATS = tuple(sorted(Image.OPEN.keys() & {"AVIF", "BMP", "JPEG", "PNG", "PPM", "TIFF", "WEBP"}))
_MAX_PIXELS = MAX_MEGAPIXELS * 10**6
if Image.MAX_IMAGE_PIXELS:  # Pillow refuses twice this, and its default is below our limit
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, _MAX_PIXELS)


def read_picture(path: Path) -> Pixels:
    """A picture file as uint8 BGR, turned upright as its EXIF says."""
    try:
        with path.open("rb") as file:
            return _decode(Image.open(file, formats=_FORMATS))
    except UnidentifiedImageError:
        cause = f"not a picture; expected one of {', '.join(_FORMATS)}"
        cause = cause if path.stat().st_size else "the file is empty"
    except Image.DecompressionBombError:
        cause = f"the picture is over the limit of {MAX_MEGAPIXELS} megapixels"
    except MemoryError:
        cause = "there is not enough memory to decode it"
    except Exception as error:  # a damaged file raises many kinds
        cause = getattr(error, "strerror", None) or f"cannot be decoded: {error}"
    raise InputError(f"{path_label(path)}: {cause}")


def _decode(picture: Image.Image) -> Pixels:
    if picture.width * picture.height > _MAX_PIXELS:
        raise Image.DecompressionBombError
    if picture.mode == "F":
        raise ValueError("got floating-point pixels; expected 8 or 16 bits")
    ImageOps.exif_transpose(picture, in_place=True)
    if picture.mode.startswith("I"):  # 16-bit grey, which Pillow would clip and not scale
        return cv2.cvtColor((np.asarray(picture) >> 8).astype(np.uint8), cv2.COLOR_GRAY2BGR)
    if picture.mode != "RGB":
        picture = picture.convert("RGB")
    pixels = np.frombuffer(picture.tobytes("raw", "BGR"), np.uint8)
    return pixels.reshape(picture.height, picture.width, 3)


def check_writable_suffix(path: Path) -> None:
    if path.suffix.lower() not in WRITABLE_SUFFIXES:
        raise InputError(f"{path_label(path)}: expected one of {', '.join(WRITABLE_SUFFIXES)}")


def write_picture(path: Path, image: Pixels) -> None:
    """Write the whole picture or, on failure, leave what was there."""
    check_writable_suffix(path)
    encoded, data = cv2.imencode(path.suffix.lower(), image)
    if not encoded:
        raise GazeError(f"{path_label(path)}: the picture is too large for this format")
    try:
        write_files({path: data.tobytes()}, durable=False)
    except OSError as error:
        raise GazeError(f"cannot write {path_label(path)}: {error.strerror}") from None
