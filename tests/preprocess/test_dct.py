import threading
import time

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.fft import dctn

from gazesdk._native import KERNELS, Selection
from gazesdk.errors import InputError
from gazesdk.preprocess import block_dct
from gazesdk.preprocess.channels import SELECTIONS, resolve_channels

TOLERANCE = 1e-3  # of coefficients that reach 2,040


def reference(batch, channels):
    count, height, width, _ = batch.shape
    blue, green, red = np.moveaxis(np.broadcast_to(batch, (count, height, width, 3)) * 1.0, -1, 0)
    luma = 0.299 * red + 0.587 * green + 0.114 * blue
    planes = np.stack([luma, 0.564 * (blue - luma) + 128, 0.713 * (red - luma) + 128], axis=1)
    blocks = planes.reshape(count, 3, height // 8, 8, width // 8, 8).transpose(0, 1, 3, 5, 2, 4)
    spectra = dctn(blocks, axes=(2, 3), norm="ortho")
    return spectra.reshape(count, 192, height // 8, width // 8)[:, list(channels)]


def noise(*shape):
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)


@st.composite
def batches(draw):
    """Strided views of noise, or of black and white, which strains the integer sums most."""
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    shape = (
        draw(st.integers(1, 3)),
        8 * draw(st.integers(1, 5)),
        8 * draw(st.integers(1, 19)),
        draw(st.sampled_from([1, 3])),
    )
    steps = [draw(st.sampled_from([1, 1, 1, 1, -1, 2])) for _ in shape]
    whole = rng.integers(0, 256, np.multiply(shape, np.abs(steps)), np.uint8)
    if draw(st.booleans()):
        whole = (whole > 127) * np.uint8(255)
    return whole[tuple(slice(None, None, step) for step in steps)]


selections = st.one_of(
    st.sampled_from(sorted(SELECTIONS.values())),
    st.lists(st.integers(0, 191), min_size=1, max_size=40),
)


@pytest.mark.parametrize("kernel", KERNELS)
@given(batch=batches(), channels=selections)
def test_every_kernel_agrees_with_scipy(kernel, batch, channels):
    expected = reference(batch, channels)
    out = np.full(expected.shape, np.nan, np.float32)
    Selection(channels).transform(batch, out, KERNELS.index(kernel))
    np.testing.assert_allclose(out, expected, rtol=0, atol=TOLERANCE)


@pytest.mark.parametrize(
    ("shape", "as_batch", "result"),
    [
        ((16, 24), (1, 16, 24, 1), (12, 2, 3)),
        ((16, 24, 1), (1, 16, 24, 1), (12, 2, 3)),
        ((16, 24, 3), (1, 16, 24, 3), (12, 2, 3)),
        ((5, 16, 24), (5, 16, 24, 1), (5, 12, 2, 3)),
        ((1, 16, 24, 3), (1, 16, 24, 3), (1, 12, 2, 3)),
        ((0, 16, 24, 3), (0, 16, 24, 3), (0, 12, 2, 3)),
    ],
)
def test_single_images_and_batches(shape, as_batch, result):
    image = noise(*shape)
    image.flags.writeable = False
    got = block_dct(image, "FD3")
    assert got.dtype == np.float32
    expected = reference(image.reshape(as_batch), SELECTIONS["FD3"]).reshape(result)
    np.testing.assert_allclose(got, expected, rtol=0, atol=TOLERANCE)


def test_broadcast_and_transposed_views():
    for view in (np.broadcast_to(noise(1, 8, 16, 1), (2, 8, 16, 3)), noise(3, 16, 8, 2).T):
        expected = reference(view, range(192))
        np.testing.assert_allclose(block_dct(view, "FD0"), expected, rtol=0, atol=TOLERANCE)


def test_the_colour_planes_are_opencvs(astronaut):
    means = cv2.resize(cv2.cvtColor(astronaut, cv2.COLOR_BGR2YCrCb), (64, 64), None, 0, 0, 3)
    got = block_dct(astronaut, [0, 128, 64]).transpose(1, 2, 0) / 8
    assert np.abs(got - means).max() < 1.1


def test_named_selections_are_the_papers():
    assert [len(SELECTIONS[f"FD{n}"]) for n in range(7)] == [192, 3, 9, 12, 20, 22, 35]
    assert resolve_channels("fd3") == (0, 1, 2, 8, 9, 16, 64, 65, 72, 128, 129, 136)
    assert resolve_channels("FD4")[10:15] == (64, 65, 67, 72, 88)
    assert resolve_channels(np.array([5, 0])) == (5, 0)


def test_out_is_filled_and_returned():
    out = np.empty((3, 1, 1), np.float32)
    assert block_dct(np.full((8, 8, 3), 128, np.uint8), "FD1", out=out) is out
    np.testing.assert_allclose(out, 1024, atol=TOLERANCE)


@pytest.mark.parametrize(
    ("image", "named"),
    [
        (None, "None"),
        ([[0] * 8] * 8, "list"),
        (np.zeros((8, 8), np.float32), "float32"),
        (np.zeros((8, 8), np.int8), "int8"),
        *[
            (noise(*shape), "multiples of 8")
            for shape in [(8,), (0, 8), (9, 8), (8, 12, 3), (8, 8, 4), (1, 3, 8, 8), (1,) * 5]
        ],
    ],
)
def test_a_wrong_image_is_refused(image, named):
    with pytest.raises(InputError, match=named):
        block_dct(image, "FD3")


@pytest.mark.parametrize(
    "channels",
    ["FD7", "", [], [192], [-1], [2**70], (0.5,), ([0],), None, 3, [0] * 193, range(10**12)],
)
def test_wrong_channels_are_refused(channels):
    with pytest.raises(InputError, match="expected FD0 to FD6"):
        block_dct(noise(8, 8), channels)


@pytest.mark.parametrize(
    "out",
    [
        np.zeros((3, 2, 2), np.float64),
        np.zeros((3, 2, 3), np.float32),
        np.zeros((1, 3, 2, 2), np.float32),
        np.zeros((3, 2, 4), np.float32)[..., ::2],
        np.frombuffer(bytes(48), np.float32).reshape(3, 2, 2),
        [0.0],
    ],
)
def test_a_wrong_out_is_refused_not_converted(out):
    with pytest.raises(InputError, match=r"out: .*\(3, 2, 2\)"):
        block_dct(noise(16, 16), "FD1", out=out)


def test_the_encoders_short_cut_gives_the_same_values_and_errors():
    batch, out = noise(2, 16, 24, 1), np.empty((2, 3, 2, 3), np.float32)
    assert block_dct(batch, (0, 1, 8), out=out) is out
    np.testing.assert_array_equal(out, block_dct(batch, [0, 1, 8]))
    for image, channels, named in [
        (batch.astype(np.int16), (0, 1, 8), "int16"),
        (batch, (0, 1, 192), "expected FD0"),
        (batch, (0, 1, [8]), "expected FD0"),
        (batch[:1], (0, 1, 8), "out: "),
    ]:
        with pytest.raises(InputError, match=named):
            block_dct(image, channels, out=out)


@given(
    shape=st.tuples(*[st.sampled_from([0, 1, 2, 3, 7, 8, 16])] * 4),
    channels=st.lists(st.integers(-2, 193), max_size=3),
    slack=st.tuples(*[st.sampled_from([0, 0, 0, 1])] * 4),
    kernel=st.integers(0, 5),
)
def test_the_native_entry_point_checks_for_itself(shape, channels, slack, kernel):
    count, height, width, planes = shape
    out = np.zeros(np.add((count, len(channels), height // 8, width // 8), slack), np.float32)
    valid = (
        {height, width} <= {8, 16}
        and planes in (1, 3)
        and channels
        and set(channels) <= set(range(192))
        and not any(slack)
        and kernel < len(KERNELS)
    )
    if valid:
        Selection(channels).transform(noise(*shape), out, kernel)
        np.testing.assert_allclose(out, reference(noise(*shape), channels), atol=TOLERANCE)
    else:
        with pytest.raises(ValueError):
            Selection(channels).transform(noise(*shape), out, kernel)


def test_other_threads_run_during_a_transform():
    batch = np.broadcast_to(noise(256, 256, 3), (1500, 256, 256, 3))
    out = np.full((1500, 1, 32, 32), np.nan, np.float32)
    worker = threading.Thread(target=block_dct, args=(batch, [0]), kwargs={"out": out})
    worker.start()
    seen_halfway = False
    while worker.is_alive():
        seen_halfway |= bool(np.isfinite(out[0, 0, 0, 0]) and np.isnan(out[-1, 0, 0, 0]))
        time.sleep(0.001)
    assert seen_halfway
