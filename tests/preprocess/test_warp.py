import cv2
import numpy as np
import pytest
from scipy.fft import dctn

from gazesdk.geometry.camera import Intrinsics
from gazesdk.geometry.directions import head_rotations
from gazesdk.geometry.head_model import LANDMARKS_MM, HeadPoses
from gazesdk.preprocess.encode import encode
from gazesdk.preprocess.spec import GazeSpec, Normalisation, Patch, View
from gazesdk.preprocess.warp import NormalisedFaces, normalise_faces

MATRIX = np.array([[700.0, 0, 639.5], [0, 700, 359.5], [0, 0, 1]])
PINHOLE = Intrinsics(MATRIX)
FACE = Patch("face", 128, 128, 480, "rgb")
EYES = Patch("eyes", 32, 24, 600, "grey", (View("left_eye"), View("right_eye", (5, 0), True)))
SPEC = GazeSpec(Normalisation((0, 25, 0), 600), (FACE, EYES), wants_head=True, wants_landmarks=True)


def pose_at(position_mm, angles_deg=(0, 0), roll_deg=0):
    rotation = head_rotations(np.radians(angles_deg), np.radians(roll_deg))
    points_mm = LANDMARKS_MM @ rotation.T + position_mm
    return HeadPoses(
        rotation[None], np.array([position_mm], float), (points_mm / points_mm[:, 2:])[None]
    )


def spots(points_px):
    y, x = np.mgrid[:720, :1280]
    brightness = sum(np.exp(-((x - px) ** 2 + (y - py) ** 2) / 8) for px, py in points_px)
    return (255 * brightness).astype(np.uint8)


def centroid_px(patch):
    moments = cv2.moments(patch)
    return np.array([moments["m10"], moments["m01"]]) / moments["m00"]


def test_the_warp_is_the_data_sets_homography(astronaut):
    intrinsics = Intrinsics(np.array([[500.0, 0, 256], [0, 500, 256], [0, 0, 1]]))
    poses = pose_at((-30, -150, 620), (10, -15), 20)
    faces, cameras = normalise_faces(astronaut, intrinsics, poses, SPEC)
    virtual = np.array([[480, 0, 63.5], [0, 480, 63.5], [0, 0, 1]])
    homography = (
        virtual
        @ np.diag(cameras.scales[0])
        @ cameras.rotations[0]
        @ np.linalg.inv(intrinsics.matrix)
    )
    expected = cv2.warpPerspective(astronaut, homography, (128, 128))
    assert np.abs(faces.patches["face"][0, 0].astype(int) - expected).mean() < 0.3


@pytest.mark.parametrize(
    "intrinsics",
    [
        PINHOLE,
        Intrinsics(MATRIX, np.array([-0.32, 0.11, 0.001, -0.002, -0.015])),
        Intrinsics(MATRIX, np.array([-0.04, 0.01, 0, 0]), fisheye=True),
    ],
    ids=["pinhole", "wide-angle", "fisheye"],
)
def test_patches_land_on_their_landmarks_at_the_edge_of_the_frame(intrinsics):
    poses = pose_at((370, -170, 480), (-10, 30), 15)
    landmarks_px = intrinsics.project(poses.landmark_rays[0])
    faces, _ = normalise_faces(spots(landmarks_px[:2]), intrinsics, poses, SPEC)
    left, right = faces.patches["eyes"][0, ..., 0]
    assert centroid_px(left) == pytest.approx((15.5, 11.5), abs=0.15)
    # The view lies 5 mm to the eye's right and is then mirrored.
    assert centroid_px(right) == pytest.approx((20.5, 11.5), abs=0.15)

    faces, _ = normalise_faces(spots(landmarks_px[3:4]), intrinsics, poses, SPEC)
    mouth_px = (faces.landmarks[0, 3] + 1) * 64 - 0.5
    assert centroid_px(faces.patches["face"][0, 0, ..., 0]) == pytest.approx(mouth_px, abs=0.15)


def test_fine_detail_in_a_large_face_does_not_alias():
    stripes = np.tile(np.uint8([0, 255]), (720, 640))
    faces, _ = normalise_faces(stripes, PINHOLE, pose_at((0, -20, 190)), SPEC)
    assert faces.patches["face"].std() < 2


@pytest.mark.parametrize("position_mm", [(-900, 0, 500), (900, 600, 500), (0, -260, 500)])
def test_a_face_past_the_frames_edge_repeats_the_edge(position_mm):
    faces, _ = normalise_faces(
        np.full((720, 1280), 90, np.uint8), PINHOLE, pose_at(position_mm), SPEC
    )
    assert all((patch == 90).all() for patch in faces.patches.values())


def test_pixels_are_encoded_as_planar_rgb_and_coefficients_as_the_dct():
    rng = np.random.default_rng(0)
    coded = Patch("coded", 16, 8, 600, "grey", (View(), View(mirrored=True)), (0, 9))
    spec = GazeSpec(SPEC.normalisation, (FACE, coded), wants_head=True)
    patches = {
        "face": rng.integers(256, size=(3, 1, 128, 128, 3), dtype=np.uint8),
        "coded": rng.integers(256, size=(3, 2, 8, 16, 1), dtype=np.uint8),
    }
    inputs = encode(NormalisedFaces(patches, np.ones((3, 2))), spec)
    assert list(inputs) == ["face", "coded", "head_rad"]
    assert (inputs["face"][:, :, 0] == patches["face"][..., 2]).all()
    block = dctn(patches["coded"][2, 1, :, 8:, 0].astype(float), norm="ortho")
    assert inputs["coded"][2, 1, :, 0, 1] == pytest.approx(block.ravel()[[0, 9]], abs=1e-2)
