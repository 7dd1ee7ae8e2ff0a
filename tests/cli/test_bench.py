import json
from importlib.util import find_spec

import cv2
import pytest

from gazesdk.bench.jetson import Jetson

without_tensorrt = pytest.mark.skipif(bool(find_spec("tensorrt")), reason="TensorRT is installed")


def test_bench_reports_each_precision_stage_and_pace(gazesdk):
    result = gazesdk("bench", "--backend", "cpu", "--seconds", "0.05", "--json", "--plot", "p.png")
    fp32, int8 = json.loads(result.stdout)["results"]
    assert (fp32["precisions"]["gaze"], int8["precisions"]["gaze"]) == ("fp32", "int8")
    assert fp32["start_up_ms"] > 0 and 20 < fp32["peak_memory_mb"] < 300
    rows = {(row["stage"], row["faces"], row["paced"]): row for row in fp32["timings"]}
    assert len(rows) == 18 and {("track", 8, True), ("encode", 1, False)} < rows.keys()
    assert all(0 < row["p50_ms"] <= row["p99_ms"] <= row["worst_ms"] for row in rows.values())
    assert cv2.imread("p.png").std() > 10


@without_tensorrt
def test_what_cannot_run_is_named_with_its_fix(gazesdk):
    result = gazesdk("bench", "--backend", "tensorrt:fp16")
    assert (result.exit_code, "pip install 'tensorrt" in result.stderr) == (1, True)
    info = gazesdk("info")
    assert info.exit_code == 0
    assert (
        "cpu (TensorRT is not installed)" in info.stdout and "pip install 'tensorrt" in info.stdout
    )


def test_a_jetsons_files_are_read(tmp_path):
    assert (Jetson(tmp_path).power_mode(), Jetson(tmp_path).read()) == (None, {})
    for name, text in {
        "var/lib/nvpmodel/status": "pmode:0001 fmode:quiet",
        "etc/nvpmodel.conf": "< POWER_MODEL ID=0 NAME=15W >\n< POWER_MODEL ID=1 NAME=25W >",
        "sys/devices/system/cpu/cpufreq/policy0/scaling_cur_freq": "1344000",
        "sys/class/devfreq/17000000.gpu/cur_freq": "918000000",
        "sys/class/hwmon/hwmon1/in1_label": "VDD_IN",
        "sys/class/hwmon/hwmon1/in1_input": "5000",
        "sys/class/hwmon/hwmon1/curr1_input": "1500",
        "sys/class/hwmon/hwmon1/in2_label": "UNREADABLE",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert Jetson(tmp_path).power_mode() == "25W"
    with Jetson(tmp_path).averaging() as means:
        pass
    assert means == {"cpu_mhz": 1344, "gpu_mhz": 918, "VDD_IN_w": 7.5}
