import cv2
import numpy as np
import pytest
from scipy.fft import dctn

from gazesdk._native import KERNELS, cut_patches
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


@pytest.mark.parametrize("kernel", range(len(KERNELS)))
@pytest.mark.parametrize("step_px", [0.3, 1, 2.4, 4, 5.5, 7, 11])
@pytest.mark.parametrize("planes", [1, 3])
def test_any_step_lands_where_opencv_does_and_commutes_with_a_mirror(
    astronaut, kernel, step_px, planes
):
    smooth = cv2.GaussianBlur(astronaut, (0, 0), 2 * max(step_px, 1))
    matrix = cv2.getRotationMatrix2D((0, 0), 20, step_px)
    matrix[:, 2] = 30.3, 140.6
    corners = np.array([(0, 0, 1), (36, 0, 1), (0, 28, 1), (36, 28, 1)])
    grid = np.c_[corners @ matrix.T, np.ones(4)]
    out, mirrored = np.empty((2, 1, 1, 29, 37, planes), np.uint8)
    cut_patches(smooth, grid[None, None], [out], kernel)
    cut_patches(smooth[:, ::-1], (grid * (-1, 1, 1) + (511, 0, 0))[None, None], [mirrored], kernel)
    source = smooth if planes == 3 else cv2.cvtColor(smooth, cv2.COLOR_BGR2GRAY)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    expected = cv2.warpAffine(source, matrix, (37, 29), None, flags, cv2.BORDER_REPLICATE)
    assert np.abs(out.squeeze().astype(int) - expected).mean() < 0.6
    assert np.abs(out.astype(int) - mirrored).mean() < 0.02


@pytest.mark.parametrize(
    ("image", "grids", "out"),
    [
        ((9, 9, 2), (1, 1, 4, 3), (1, 1, 8, 8, 1)),
        ((0, 9), (1, 1, 4, 3), (1, 1, 8, 8, 1)),
        ((9,), (1, 1, 4, 3), (1, 1, 8, 8, 1)),
        ((9, 9), (1, 1, 5, 3), (1, 1, 8, 8, 1)),
        ((9, 9), (1, 1, 400, 3), (1, 1, 8, 8, 1)),
        ((9, 9), (1, 1, 4, 3), (2, 1, 8, 8, 1)),
        ((9, 9), (1, 1, 4, 3), (1, 2, 8, 8, 1)),
        ((9, 9), (1, 1, 4, 3), (1, 1, 8, 40_000, 1)),
    ],
)
def test_the_native_warp_refuses_shapes_that_disagree(image, grids, out):
    with pytest.raises(ValueError, match="shape"):
        cut_patches(np.zeros(image, np.uint8), np.ones(grids), [np.zeros(out, np.uint8)])
