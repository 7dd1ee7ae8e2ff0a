"""The papers' input: one square picture of the whole face."""

from typing import Any

from msgspec.structs import replace

from gazesdk.preprocess.spec import GazeSpec, Normalisation, Patch

FACE = "face"
SPAN_MM = 140  # across the face, in every normalised data set
# Until a data set gives its own.
USUAL_CAMERA = Normalisation(centre_mm=(0.0, 23.0, -4.0), distance_mm=600.0)


def face_spec(
    side_px: int, camera: Normalisation = USUAL_CAMERA, *, guided: bool = False, **encoding: Any
) -> GazeSpec:
    """`guided` asks for the head pose and the landmarks too."""
    encoding = {"colour": "rgb", **encoding}
    patch = Patch(FACE, side_px, side_px, side_px * camera.distance_mm / SPAN_MM, **encoding)
    return GazeSpec(camera, (patch,), wants_head=guided, wants_landmarks=guided)


def seen_through(spec: GazeSpec, camera: Normalisation) -> GazeSpec:
    """The same patches, covering as much of the face, from another virtual camera."""
    zoom = camera.distance_mm / spec.normalisation.distance_mm
    patches = tuple(replace(patch, focal_px=patch.focal_px * zoom) for patch in spec.patches)
    return replace(spec, normalisation=camera, patches=patches)


def resized(spec: GazeSpec, side_px: int) -> GazeSpec:
    """The same view of the face at another resolution."""
    (patch,) = spec.patches
    focal_px = patch.focal_px * side_px / patch.width_px
    return replace(
        spec, patches=(replace(patch, width_px=side_px, height_px=side_px, focal_px=focal_px),)
    )
