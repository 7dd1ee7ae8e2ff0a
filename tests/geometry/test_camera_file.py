import cv2
import numpy as np
import pytest

from gazesdk.errors import GazeError
from gazesdk.geometry.camera import Camera

MATRIX = np.array([[620.0, 0, 652.3], [0, 618.0, 349.1], [0, 0, 1]])
TERMS = np.array([-0.06, 0.01, -0.004, 5e-5])
ROS = """\
image_width: 1280
image_height: 720
camera_name: caméra
camera_matrix:
  rows: 3
  cols: 3
  data: [620., 0, 652.3, 0, 618, 349.1, 0, 0, 1]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 4
  data: [-0.06, 0.01, -0.004, 5e-05]
"""
TOPIC_ECHO = """\
height: 720
width: 1280
distortion_model: plumb_bob
d:
- -0.06
- 0.01
- -0.004
- 5.0e-05
k: [620, 0, 652.3, 0, 618, 349.1, 0, 0, 1]
---
"""


def expected(fisheye=False):
    return repr(Camera(MATRIX, TERMS, size_px=(1280, 720), fisheye=fisheye))


def read(tmp_path, content):
    path = tmp_path / "lens.yaml"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return repr(Camera.from_file(path))


@pytest.mark.parametrize("suffix", ["yml", "xml", "json"])
@pytest.mark.parametrize("fisheye", [False, True])
def test_reads_what_opencv_writes(tmp_path, suffix, fisheye):
    path = tmp_path / f"camera.{suffix}"
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    storage.write("image_width", 1280)
    storage.write("image_height", 720)
    storage.write("fisheye_model", int(fisheye))
    storage.write("cameraMatrix", MATRIX)
    storage.write("distCoeffs", TERMS[:, None])
    storage.release()
    assert repr(Camera.from_file(path)) == expected(fisheye)


@pytest.mark.parametrize(
    "content",
    [
        ROS,
        TOPIC_ECHO,
        ROS.upper(),
        ROS.replace("\n", "\r\n").encode("utf-8-sig"),
        ROS.encode("utf-16"),
        ROS.replace("  ", "\t"),
        "%YAML:1.0\n" + ROS.replace("camera_matrix:", "camera_matrix: !!opencv-matrix"),
    ],
    ids=["file", "topic", "upper case", "windows", "utf-16", "tabs", "opencv 3"],
)
def test_reads_ros_files_however_they_were_saved(tmp_path, content):
    assert read(tmp_path, content) == expected()


def test_equidistant_is_a_fisheye(tmp_path):
    assert read(tmp_path, ROS.replace("plumb_bob", "equidistant")) == expected(fisheye=True)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "expected an OpenCV or ROS"),
        (ROS.replace("camera_matrix", "matrice"), "`camera_matrix` is missing"),
        (ROS.replace("652.3", "wide"), "`camera_matrix`.*wide"),
        (ROS.replace("652.3", "652,3"), "camera matrix.*3 x 3"),
        (ROS.replace("plumb_bob", "double_sphere"), "`distortion_model`: got double_sphere"),
        (ROS.replace("_coefficients", "_coeficients"), "expected `distortion_coefficients`"),
        (ROS.replace("image_height: 720", ""), "image size"),
        (ROS.replace("1]", "1"), "line 8"),
        ("<opencv_storage><K>", "line 1"),
        ("[" * 5000, "nested too deeply"),
        (b"\x89PNG\r\n", "not UTF-8"),
        (b"#" * 4_000_001, "larger than 4 MB"),
    ],
    ids=lambda value: "" if len(value) > 50 else None,
)
def test_errors_name_the_file_and_the_cause(tmp_path, content, cause):
    with pytest.raises(GazeError, match=f"lens.yaml: .*{cause}"):
        read(tmp_path, content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(GazeError, match=r"absent\.yaml: No such file"):
        Camera.from_file(tmp_path / "absent.yaml")
