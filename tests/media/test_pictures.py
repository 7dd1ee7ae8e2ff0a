import os
import struct
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from gazesdk.errors import GazeError, InputError
from gazesdk.media.pictures import read_picture, write_picture
from gazesdk.media.sources import open_source


@pytest.fixture(scope="module")
def clean(astronaut):
    return astronaut[:200, 120:360].copy()


def pillow(image):
    return Image.fromarray(image[..., ::-1])


def difference(a, b):
    assert a.shape == b.shape
    assert a.dtype == b.dtype
    return cv2.absdiff(a, b).mean()


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        ("a.JPG", "RGB"),
        ("cmyk.jpeg", "CMYK"),
        ("alpha.png", "RGBA"),
        ("palette.png", "P"),
        ("a.webp", "RGBA"),
        ("a.bmp", "RGB"),
        ("cmyk.tif", "CMYK"),
        ("caf\u00e9 100%d: \u65e5\u672c.png", "RGB"),
    ],
)
def test_however_it_was_saved_it_reads_like_a_clean_copy(tmp_path, clean, name, mode):
    picture = pillow(clean).quantize() if mode == "P" else pillow(clean).convert(mode)
    picture.save(tmp_path / name, quality=97) if "tif" not in name else picture.save(
        tmp_path / name
    )
    with open_source(tmp_path / name) as source:
        (frame,) = source
    assert frame.still
    assert difference(frame.image, clean) < (3 if mode == "P" else 2.5)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".pgm"])
@pytest.mark.parametrize("gain", [np.uint8(1), np.uint16(257)])
def test_grey_of_8_and_16_bits(tmp_path, clean, suffix, gain):
    grey = cv2.cvtColor(clean, cv2.COLOR_BGR2GRAY)
    cv2.imwrite(str(path := tmp_path / f"a{suffix}"), grey.astype(gain.dtype) * gain)
    assert difference(read_picture(path), cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)) == 0


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_colour_of_16_bits(tmp_path, clean, suffix):
    cv2.imwrite(str(path := tmp_path / f"a{suffix}"), clean.astype(np.uint16) * 257)
    assert difference(read_picture(path), clean) == 0


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
@pytest.mark.parametrize(
    ("orientation", "stored"), [(2, np.fliplr), (3, lambda a: np.rot90(a, 2)), (6, np.rot90)]
)
def test_exif_orientation(tmp_path, clean, suffix, orientation, stored):
    exif = Image.Exif()
    exif[0x0112] = orientation
    pillow(stored(clean)).save(path := tmp_path / f"a{suffix}", exif=exif)
    assert difference(read_picture(path), clean) < 4


def test_a_wrong_suffix_does_not_matter(tmp_path, clean):
    pillow(clean).save(tmp_path / "a.jpg", "PNG")
    assert difference(read_picture(tmp_path / "a.jpg"), clean) == 0


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: b"", "the file is empty"),
        (lambda data: data[: len(data) // 2], "truncated"),
        (lambda data: b"hello", "not a picture"),
        (lambda data: b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 8 8\n", "not a picture"),
    ],
)
@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_a_bad_file_is_named_with_its_cause(tmp_path, clean, damage, cause, suffix):
    path = tmp_path / f"bad{suffix}"
    path.write_bytes(damage(cv2.imencode(suffix, clean)[1].tobytes()))
    with pytest.raises(InputError, match=f"bad{suffix}: .*{cause}"):
        read_picture(path)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize(
    ("side", "cause"),
    [(14_000, "truncated"), (15_000, "200 megapixels"), (10**5, "200 megapixels")],
)
def test_the_size_limit_is_checked_before_decoding(tmp_path, side, cause):
    data = bytearray(cv2.imencode(".png", np.zeros((8, 8), np.uint8))[1].tobytes())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "huge.png").write_bytes(data[:45])
    with pytest.raises(InputError, match=cause):
        read_picture(tmp_path / "huge.png")


@pytest.mark.filterwarnings("ignore")
@given(
    suffix=st.sampled_from([".jpg", ".png", ".webp", ".bmp"]),
    changes=st.lists(st.tuples(st.integers(0, 199), st.integers(0, 255)), max_size=4),
)
def test_any_damage_gives_a_picture_or_our_error(tmp_path_factory, clean, suffix, changes):
    data = cv2.imencode(suffix, clean[:32, :32])[1].ravel()
    for place, byte in changes:
        data[place % len(data)] = byte
    (path := tmp_path_factory.getbasetemp() / "fuzzed.jpg").write_bytes(data.tobytes())
    try:
        assert read_picture(path).shape[2] == 3
    except InputError as error:
        assert "fuzzed.jpg" in str(error)


def test_a_folder_is_read_in_counting_order_and_goes_on_after_a_bad_file(tmp_path, clean):
    for name in ("f10.png", "F2.PNG", "._f1.png", os.fsdecode(b"f11\xe9.png")):
        write_picture(tmp_path / name, clean)
    (tmp_path / "f3.jpg").touch()
    (tmp_path / "notes.txt").touch()
    errors = []
    with open_source(tmp_path, on_error=errors.append) as source:
        names = [os.path.basename(frame.source) for frame in source]
    assert names == ["F2.PNG", "f10.png", "f11\\xe9.png"]
    assert [str(error) for error in errors] == [f"{tmp_path}/f3.jpg: the file is empty"]
    with open_source(tmp_path) as source, pytest.raises(InputError, match=r"f3\.jpg"):
        list(source)


def test_missing_places_and_empty_folders_are_errors(tmp_path):
    with pytest.raises(InputError, match="holds no pictures"):
        open_source(tmp_path)
    for text in (tmp_path / "none.mp4", "", "x" * 5000):
        with pytest.raises(InputError, match="no such file"):
            open_source(text)


def test_a_picture_that_cannot_be_written_is_an_error(tmp_path, clean):
    (tmp_path / "file").touch()
    with pytest.raises(GazeError, match="cannot write"):
        write_picture(tmp_path / "file" / "a.png", clean)
