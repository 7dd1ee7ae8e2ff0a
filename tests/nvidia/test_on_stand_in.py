import json
import logging
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from click.testing import CliRunner

from gazesdk import Estimator, GazeError
from gazesdk.backends import tensorrt
from gazesdk.cli.main import main
from gazesdk.geometry.directions import separation_deg
from tests.nvidia.fake_cuda import FakeGpu
from tests.nvidia.fake_tensorrt import VERSIONS, real_names


def directions(estimator, picture):
    faces = sorted(estimator.estimate(picture), key=lambda face: face.box[0])
    return np.array([face.gaze.direction for face in faces])


@pytest.fixture(scope="module")
def expected(sample):
    return directions(Estimator(backend="cpu:fp32"), sample)


@pytest.fixture
def gpu(install, build):
    """A GPU whose cache holds FP32 engines."""
    gpu = install()
    assert build("--fp32").exit_code == 0
    return gpu


@pytest.mark.parametrize(
    ("version", "precision", "limit_deg"),
    list(zip(VERSIONS, ("fp16", "int8", "fp32"), (0.3, 1.5, 0.05), strict=True)),
)
def test_built_engines_are_chosen_and_give_the_cpus_gaze(
    install, build, sample, expected, version, precision, limit_deg
):
    install(version)
    with Estimator() as estimator:
        assert estimator.backend == "cpu"
    assert "gazesdk bench" in build(f"--{precision}").output
    with Estimator() as estimator:
        assert (estimator.backend, estimator.precisions["gaze"]) == ("tensorrt", precision)
        for _ in range(2):  # the second time through CUDA graphs
            assert separation_deg(directions(estimator, sample), expected).max() < limit_deg


def test_a_steady_frame_allocates_nothing_and_is_encoded_into_pinned_memory(gpu, sample):
    with Estimator(backend="tensorrt") as estimator:
        estimator.estimate(sample)
        gpu.calls.clear()
        estimator.estimate(sample)
        assert set(gpu.calls) == {"cuGraphLaunch"}
        lent = estimator.pipeline.gaze_network.input_buffers(3)
        assert gpu.copied_from[-2:] == [rows.ctypes.data for rows in lent.values()]


def test_more_faces_than_a_batch_and_more_shapes_than_graphs(gpu, sample, monkeypatch):
    monkeypatch.setattr(tensorrt, "MAX_GRAPHS", 1)
    crowd = np.tile(sample[::2, ::2], (4, 3, 1))
    with Estimator(backend="tensorrt", min_face_px=60) as estimator:
        cpu = Estimator(backend="cpu:fp32", min_face_px=60)
        for picture, count in (sample, 3), (crowd, 36), (sample[:, :320], 1), (sample, 3):
            found = directions(estimator, picture)
            assert len(found) == count
            assert separation_deg(found, directions(cpu, picture)).max() < 0.15


def test_threads_share_an_estimator(gpu, sample, expected):
    with Estimator(backend="tensorrt") as estimator, ThreadPoolExecutor(3) as pool:
        pictures = [sample, sample[:, ::-1]] * 8
        answers = list(pool.map(lambda picture: directions(estimator, picture), pictures))
    assert np.array_equal(answers, answers[:2] * 8)
    assert separation_deg(answers[0], expected).max() < 0.05


def test_an_estimator_that_nobody_closes_is_released(gpu, sample):
    assert len(Estimator(backend="tensorrt").estimate(sample)) == 3
    assert gpu.memory == {}


@pytest.mark.parametrize(
    "call", ["cuStreamBeginCapture", "cuStreamEndCapture", "cuGraphInstantiate"]
)
def test_the_answers_are_the_same_when_no_graph_can_be_made(gpu, sample, expected, call):
    gpu.failing = {call}
    with Estimator(backend="tensorrt") as estimator:
        for _ in range(2):
            assert separation_deg(directions(estimator, sample), expected).max() < 0.05


@pytest.mark.parametrize(
    "call",
    [
        *("Builder", "create_network", "parse", "create_builder_config"),
        *("create_optimization_profile", "add_optimization_profile", "build_serialized_network"),
        *("Runtime", "deserialize_cuda_engine", "create_execution_context", "set_input_shape"),
        *("set_tensor_address", "execute_async_v3"),
    ],
)
def test_a_failure_gives_tensorrts_reason_and_writes_nothing(install, build, tmp_path, call):
    install().failing = {call}
    result = build("--fp32")
    assert result.exit_code == 1
    assert f"the reason why {call} failed" in result.output
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("init", "NVIDIA GPU not available"),
        ("mem_alloc", "out of memory"),
        ("get_tensor_shape", "cannot tell the shape"),
        ("arithmetic", "engine fails parity"),
    ],
)
def test_other_failures_are_named_and_write_nothing(install, build, tmp_path, call, words):
    install().failing = {call}
    result = build("--fp32")
    assert (result.exit_code, words in result.output) == (1, True)
    assert list(tmp_path.iterdir()) == []


def test_a_failed_launch_is_an_error_and_the_next_frame_is_right(gpu, sample, expected):
    with Estimator(backend="tensorrt") as estimator:
        estimator.estimate(sample)
        gpu.failing = {"cuGraphLaunch"}
        with pytest.raises(GazeError, match="CUDA failed"):
            estimator.estimate(sample)
        gpu.failing = set()
        assert separation_deg(directions(estimator, sample), expected).max() < 0.05


@pytest.mark.parametrize("call", ["create_timing_cache", "set_timing_cache", "serialize"])
def test_engines_are_built_without_a_timing_cache(install, build, call):
    install().failing = {call}
    assert build("--fp32").exit_code == 0


def test_timings_are_reused_and_the_last_build_wins(gpu, build, tmp_path):
    (timings,) = tmp_path.rglob("*.timing")
    assert timings.read_bytes().endswith(b"\nttt")
    build("--fp16")
    assert timings.read_bytes().endswith(b"\ntttttt")
    assert Estimator().precisions["gaze"] == "fp16"
    assert Estimator(backend="tensorrt:fp32").precisions["gaze"] == "fp32"


@pytest.mark.parametrize("change", ["damage", "version", "gpu"])
def test_a_stale_or_damaged_engine_is_never_used(gpu, install, tmp_path, caplog, change):
    if change == "damage":
        (path,) = tmp_path.rglob("gaze-*.engine")
        path.write_bytes(path.read_bytes()[:-1] + b"?")
    elif change == "version":
        install(VERSIONS[1])
    else:
        install().name = "Thor"
    with pytest.raises(GazeError, match=r"python -m export\.trt --fp16"):
        Estimator(backend="tensorrt")
    with caplog.at_level(logging.WARNING):
        assert Estimator().backend == "cpu"
    assert "not using TensorRT" in caplog.text


def test_a_fleet_runs_from_a_copied_folder_and_writes_nothing(install, build, tmp_path, sample):
    install()
    build("--fp32", "--output", tmp_path / "built")
    folder = (tmp_path / "built").rename(tmp_path / "copied")
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    with Estimator(engines=folder) as estimator:
        assert (estimator.backend, len(estimator.estimate(sample))) == ("tensorrt", 3)
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == before


def test_two_builds_at_once_leave_whole_engines(install, tmp_path):
    from export.trt import main as command

    install()
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda _: command(["--fp32"], standalone_mode=False), range(2)))
    assert len([path for path in tmp_path.rglob("*") if path.is_file()]) == 4
    assert Estimator().backend == "tensorrt"


def test_info_shows_the_gpu_and_the_choice(gpu):
    output = CliRunner().invoke(main, ["info"]).output
    assert "Orin, compute capability 8.7" in output
    assert "tensorrt (there are engines" in output


@pytest.mark.parametrize(
    ("module", "words"),
    [("tensorrt", "pip install 'tensorrt"), ("pycuda.driver", "install pycuda")],
)
def test_a_missing_library_is_named_with_its_fix(install, build, monkeypatch, module, words):
    install()
    monkeypatch.setitem(sys.modules, module, None)
    result = build("--fp16")
    assert (result.exit_code, words in result.output) == (1, True)
    with pytest.raises(GazeError, match=words):
        Estimator(backend="tensorrt")


def test_the_stand_in_has_only_names_of_the_real_cuda_bindings():
    real = pytest.importorskip("cuda.bindings.driver")
    assert set(FakeGpu().bindings_driver()) <= set(dir(real))
    assert real.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_THREAD_LOCAL == 1


@pytest.mark.parametrize("version", VERSIONS)
def test_the_stand_ins_table_agrees_with_the_full_listings(shared_data, version):
    path = shared_data.parent / "tensorrt-api" / f"{'.'.join(version.split('.')[:2])}.json"
    if not path.exists():
        pytest.skip("needs the full listings of TensorRT's names")
    full = json.loads(path.read_text())["names"]
    for name, value in real_names(version).items():
        assert isinstance(value, int) == isinstance(full[name], int)
        assert not isinstance(value, int) or value == full[name]
