import time
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from gazesdk.errors import InputError
from gazesdk.media.frames import Frame
from gazesdk.media.sources import Source, open_source
from gazesdk.media.video_writer import WRITABLE_SUFFIXES, VideoWriter


@pytest.fixture(scope="module")
def images(astronaut):
    return [astronaut[n : n + 96, 150:278].copy() for n in range(40)]


def read(path):
    with open_source(path) as source:
        return list(source)


def assert_alike(frames, images):
    assert [frame.image.shape for frame in frames] == [image.shape for image in images]
    assert max(cv2.absdiff(f.image, i).mean() for f, i in zip(frames, images, strict=True)) < 5


@pytest.mark.parametrize(
    "name", ["a.mp4", "A.MOV", "a.mkv", "a.avi", "a.ts", "a.h264", "r\u00e9c %03d 12:30.mp4"]
)
def test_every_frame_comes_in_order_with_its_time(tmp_path, write_video, images, name, monkeypatch):
    write_video(tmp_path / name, images)
    monkeypatch.chdir(tmp_path)
    frames = read(name)
    assert_alike(frames, images)
    assert [(f.source, f.number) for f in frames] == [(name, n) for n in range(40)]
    assert [frame.time_s for frame in frames] == pytest.approx(np.arange(40) / 25)


def test_a_variable_frame_rate_keeps_its_true_times(tmp_path, write_video, images):
    times_s = [0, 0.033, 0.05, 0.4, 0.433, 2.0]
    frames = read(write_video(tmp_path / "a.mp4", images[:6], times_s))
    assert [frame.time_s for frame in frames] == pytest.approx(times_s)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_a_phones_rotation_is_undone(tmp_path, write_video, images, turns, mirrored):
    stored = np.rot90(np.fliplr(images[0]) if mirrored else images[0], -turns).copy()
    path = write_video(
        tmp_path / "a.mp4",
        [stored],
        prepare=lambda stream: stream.set_display_rotation(90 * turns, hflip=mirrored),
    )
    assert_alike(read(path), images[:1])


def test_pixels_that_are_not_square_are_stretched(tmp_path, write_video, images):
    def anamorphic(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(4, 3)

    squeezed = cv2.resize(images[0], (96, 96), interpolation=cv2.INTER_AREA)
    assert_alike(read(write_video(tmp_path / "a.mp4", [squeezed], prepare=anamorphic)), images[:1])


def test_a_phones_ten_bit_video(tmp_path, write_video, images):
    def hdr(stream):
        encoder = stream.codec_context
        encoder.pix_fmt, encoder.color_trc, encoder.color_primaries = "yuv420p10le", 18, 9

    assert_alike(read(write_video(tmp_path / "a.mov", images[:2], prepare=hdr)), images[:2])


def test_the_size_may_change_and_time_never_runs_backwards(tmp_path, write_video, images):
    larger = [cv2.resize(image, (256, 192)) for image in images[:10]]
    parts = [write_video(tmp_path / "p.ts", part).read_bytes() for part in (images[:10], larger)]
    (tmp_path / "joined.ts").write_bytes(b"".join(parts))
    frames = read(tmp_path / "joined.ts")
    assert_alike(frames, images[:10] + larger)
    assert [frame.time_s for frame in frames] == pytest.approx(np.arange(20) / 25)


@pytest.mark.parametrize(
    ("name", "options"), [("a.mp4", {"movflags": "faststart"}), ("a.mkv", {}), ("a.avi", {})]
)
def test_a_cut_video_gives_what_it_has_and_then_says_so(
    tmp_path, write_video, images, name, options
):
    data = write_video(tmp_path / name, images, **options).read_bytes()
    (tmp_path / name).write_bytes(data[: len(data) // 2])
    frames = []
    with open_source(tmp_path / name) as source, pytest.raises(InputError, match="ends early"):
        frames.extend(source)
    assert_alike(frames[:10], images[:10])


def test_damage_in_the_middle_is_passed_and_reported(tmp_path, write_video, images):
    data = bytearray(write_video(tmp_path / "a.mp4", images).read_bytes())
    data[len(data) // 2 : len(data) // 2 + 6000] = bytes(6000)
    (tmp_path / "a.mp4").write_bytes(data)
    frames = []
    with open_source(tmp_path / "a.mp4") as source, pytest.raises(InputError, match="damaged"):
        frames.extend(source)
    assert frames[-1].time_s == pytest.approx(39 / 25)


def test_sound_that_outlasts_the_picture_is_no_early_end(tmp_path, write_video, images):
    def add_sound(stream):
        sound = stream.container.add_stream("pcm_s16le", 8000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 24_000), np.int16), layout="mono")
        silence.sample_rate, silence.pts = 8000, 0
        stream.container.mux(sound.encode(silence))

    assert len(read(write_video(tmp_path / "a.mkv", images[:5], prepare=add_sound))) == 5


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.mp4", b"", "the file is empty"),
        ("a.mp4", b"not a video" * 99, "cannot be read"),
        ("notes.txt", b"some words\n" * 999, "no video|cannot be read"),
    ],
)
def test_what_is_no_video_is_refused(tmp_path, name, data, cause):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=f"{name}: .*({cause})"):
        read(tmp_path / name)


@pytest.mark.parametrize(("side", "most"), [(8, 18), (4000, 2)])
def test_decoding_runs_ahead_but_not_far(side, most):
    made, image = [], np.broadcast_to(np.uint8(0), (side, side, 3))

    def frames():
        for number in range(100):
            made.append(number)
            yield Frame("a", number, 0, image)

    with Source("video", frames()) as source:
        stream = iter(source)
        next(stream)
        time.sleep(0.3)
        assert 2 <= len(made) <= most
        assert [frame.number for frame in stream] == list(range(1, 100))


@pytest.mark.parametrize("suffix", WRITABLE_SUFFIXES)
def test_a_written_video_keeps_colours_and_times(tmp_path, images, suffix):
    times_s = [0, 0.04, 0.05, 0.5, 0.54]
    writer = VideoWriter(path := tmp_path / f"100% a:b{suffix}")
    for image, time_s in zip(images, times_s, strict=False):
        writer.write(image, time_s)
    writer.close()
    frames = read(path)
    assert_alike(frames, images[:5])
    assert [frame.time_s for frame in frames] == pytest.approx(times_s)


def test_odd_and_changing_sizes_are_fitted_without_stretching(tmp_path):
    writer = VideoWriter(tmp_path / "a.mp4")
    writer.write(np.full((63, 127, 3), 255, np.uint8), 0)
    writer.write(np.full((200, 200, 3), 255, np.uint8), 0.1)
    writer.close()
    first, second = (frame.image[..., 1] > 128 for frame in read(tmp_path / "a.mp4"))
    assert first.shape == second.shape == (64, 128)
    assert first.sum() == 63 * 127
    assert second.sum() == second[:, 32:96].sum() == 64 * 64
