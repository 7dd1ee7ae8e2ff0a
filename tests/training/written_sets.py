"""Six rendered frames with known truth, written in each data set's format.

The normalisation here follows Zhang et al. 2018 directly and shares no code with the readers.
"""

import json
import shutil
from pathlib import Path
from typing import NamedTuple

import cv2
import h5py
import numpy as np
from scipy.io import savemat

FOLDER = Path(__file__).with_name("rendered")
_TRUTH = json.loads((FOLDER / "truth.json").read_text())
MATRIX = np.array(_TRUTH["matrix"])
FRAMES = [{name: np.array(value) for name, value in frame.items()} for frame in _TRUTH["frames"]]
SIX_POINT_CENTRE_MM, ETH_CENTRE_MM = (0, 22.9, -4.3), (0, 23.9, -7)  # on the rendered head
PEOPLE = 3


class Normalised(NamedTuple):
    picture: np.ndarray
    gaze: np.ndarray
    head_rad: np.ndarray
    zoom: float


def angles_rad(direction):
    x, y, z = direction / np.linalg.norm(direction)
    return np.array([np.arcsin(-y), np.arctan2(-x, -z)])


def set_rotation(frame, mouth_forward_mm):
    """A face model whose mouth lies further back than the head's reads the same face as raised."""
    tilt_rad = np.arctan2(12.9, 68.6) - np.arctan2(mouth_forward_mm, 68.6)
    return frame["rotation"] @ cv2.Rodrigues(np.array([-tilt_rad, 0, 0]))[0]


def normalised(index, distance_mm=600, side_px=224, eth=False, levelled=True):
    frame = FRAMES[index]
    centre_mm = frame["position_mm"] + frame["rotation"] @ (
        ETH_CENTRE_MM if eth else SIX_POINT_CENTRE_MM
    )
    forward = centre_mm / np.linalg.norm(centre_mm)
    down = np.cross(forward, frame["rotation"][:, 0] if levelled else (1, 0, 0))
    down /= np.linalg.norm(down)
    turn = np.array([np.cross(down, forward), down, forward])
    focal_px, zoom = side_px * distance_mm / 140, distance_mm / np.linalg.norm(centre_mm)
    virtual = np.array([[focal_px, 0, side_px / 2], [0, focal_px, side_px / 2], [0, 0, 1]])
    warp = virtual @ np.diag([1, 1, zoom]) @ turn @ np.linalg.inv(MATRIX)
    picture = cv2.warpPerspective(cv2.imread(str(FOLDER / f"{index}.jpg")), warp, (side_px,) * 2)
    facing = -turn @ set_rotation(frame, 8.3 if eth else 0)[:, 2]
    return Normalised(picture, turn @ frame["direction"], angles_rad(facing), zoom)


def _made(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _line(*fields):
    return " ".join(",".join(map(str, np.atleast_1d(field).tolist())) for field in fields) + "\n"


def own_pictures(root):
    lines = ["image,person,pitch_deg,yaw_deg\n"]
    for person in range(PEOPLE):
        for index, frame in enumerate(FRAMES):
            shutil.copy(FOLDER / f"{index}.jpg", _made(root / f"{person}-{index}.jpg"))
            pitch_deg, yaw_deg = np.degrees(angles_rad(frame["direction"]))
            lines.append(f"{person}-{index}.jpg,p{person:02d},{pitch_deg:.3f},{yaw_deg:.3f}\n")
    (root / "labels.csv").write_text("".join(lines))
    camera = {
        "image_width": 400,
        "image_height": 300,
        "camera_matrix": {"rows": 3, "cols": 3, "data": MATRIX.ravel().tolist()},
    }
    (root / "camera.yaml").write_text(json.dumps(camera))


def mpii_frames(root):
    for person in (f"p{number:02d}" for number in range(PEOPLE)):
        camera = {"cameraMatrix": MATRIX, "distCoeffs": np.zeros((1, 5))}
        savemat(_made(root / person / "Calibration/Camera.mat"), camera)
        lines = []
        for index, frame in enumerate(FRAMES):
            shutil.copy(FOLDER / f"{index}.jpg", _made(root / person / f"day01/{index}.jpg"))
            centre_mm = frame["position_mm"] + frame["rotation"] @ SIX_POINT_CENTRE_MM
            pose = *cv2.Rodrigues(set_rotation(frame, 0))[0].ravel(), *frame["position_mm"]
            target_mm = centre_mm + 500 * frame["direction"]
            lines.append(
                _line(f"day01/{index}.jpg", *[0] * 14, *pose, *centre_mm, *target_mm, "left")
            )
        (root / person / f"{person}.txt").write_text("".join(lines))


def mpii_mat(root, edit=lambda picture, label: (picture, label)):
    faces = [normalised(index, 1000, 448) for index in range(len(FRAMES))]
    rows = [edit(face.picture, np.r_[angles_rad(face.gaze), face.head_rad]) for face in faces]
    pictures, labels = map(np.array, zip(*rows, strict=True))
    for number in range(PEOPLE):
        with h5py.File(_made(root / f"p{number:02d}.mat"), "w") as file:
            file["Data/data"] = pictures.transpose(0, 3, 1, 2)
            file["Data/label"] = np.c_[labels, np.zeros((len(labels), 12))]


def eth_xgaze(root):
    faces = [normalised(index, eth=True) for index in range(len(FRAMES))]
    for number in range(PEOPLE):
        with h5py.File(_made(root / f"train/subject{number:04d}.h5"), "w") as file:
            file.create_dataset("face_patch", data=[f.picture for f in faces], compression="lzf")
            file["face_gaze"] = [angles_rad(face.gaze) for face in faces]
            file["face_head_pose"] = [face.head_rad for face in faces]
            file["frame_index"] = np.arange(len(faces))[:, None]


def _gazehub(root, header, names, fields, **view):
    for name in names:
        lines = [header + "\n"]
        for index in range(len(FRAMES)):
            face, path = normalised(index, **view), f"{name}/{index}.jpg"
            cv2.imwrite(str(_made(root / "Image" / path)), face.picture)
            lines.append(_line(path, *fields(face, index)))
        _made(root / f"Label/{name}.label").write_text("".join(lines))


def gazehub_mpii(root):
    def fields(face, index):
        scales, zeros = (1, 1, face.zoom), (0, 0, 0)
        angles = angles_rad(face.gaze * scales)[::-1], face.head_rad[::-1]
        return "l", "r", index, "left", face.gaze * scales, zeros, *angles, zeros, scales, zeros

    header = "Face Left Right Origin WhichEye 3DGaze 3DHead 2DGaze 2DHead Rmat Smat GazeOrigin"
    _gazehub(root, header, ("p00", "p01", "p02"), fields)


def gazehub_eyediap(root):
    def fields(face, index):
        angles, zeros = (angles_rad(face.gaze)[::-1], face.head_rad[::-1]), (0, 0, 0)
        return "l", "r", index, face.gaze, zeros, *angles, zeros, zeros, zeros

    header = "Face Left Right metapath 3DGaze 3DHead 2DGaze 2DHead Rvec Svec GazeOrigin"
    _gazehub(root, header, ("p1", "p15", "p16"), fields)


def gazehub_gaze360(root):
    def fields(face, index):
        return "l", "r", index, face.gaze * (-1, -1, 1), angles_rad(face.gaze)[::-1]

    header = "Face Left Right Origin 3DGaze 2DGaze"
    _gazehub(root, header, ("train", "val", "test", "unused"), fields, levelled=False)


def gazehub_eth(root):
    def fields(face, index):
        return angles_rad(face.gaze), face.head_rad, "origin", 0, index, np.eye(3).ravel()

    header = "face gaze head origin cam_index frame_index normmat"
    _gazehub(root, header, ("subject0", "subject1", "subject2"), fields, eth=True)


WRITERS = (
    *(own_pictures, mpii_frames, mpii_mat, eth_xgaze),
    *(gazehub_mpii, gazehub_eyediap, gazehub_gaze360, gazehub_eth),
)
