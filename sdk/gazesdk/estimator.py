"""The entry point: a picture or a video frame in, faces with their gaze out."""

import os
from collections.abc import Sequence
from numbers import Real
from typing import TYPE_CHECKING

from gazesdk.arrays import Floats, Pixels
from gazesdk.backends import open_backend
from gazesdk.bundle import load_bundle
from gazesdk.errors import GazeError, InputError
from gazesdk.geometry.camera import Camera
from gazesdk.inputs import checked_faces
from gazesdk.pipeline import Pipeline, Predictions
from gazesdk.preprocess.spec import GazeSpec
from gazesdk.preprocess.warp import NormalisedFaces
from gazesdk.results import Face
from gazesdk.tracking import Tracker

if TYPE_CHECKING:
    from gazesdk.attention.profile import Profile

Boxes = Sequence[Sequence[float]] | Floats

_LEAST_MIN_FACE_PX = 12


class Estimator:
    """Finds faces and says where each one looks.

    `model` is a bundled name or a bundle's path. `backend` is `auto`, `cpu`, `cuda` or
    `tensorrt`; a named one never falls back. Without a `camera`, the view is taken to be 60
    degrees across the longer side. `min_face_px` defaults to the larger of 24 and a twentieth of
    the longer side. `engines` is a folder of TensorRT engines, in place of the cache.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] = "default",
        *,
        backend: str = "auto",
        camera: Camera | None = None,
        min_face_px: float | None = None,
        engines: str | os.PathLike[str] | None = None,
        threads: int | None = None,
    ) -> None:
        if min_face_px is not None and not (
            isinstance(min_face_px, Real) and _LEAST_MIN_FACE_PX <= min_face_px < float("inf")
        ):
            raise InputError(
                f"min_face_px is {min_face_px!r}; expected None, or {_LEAST_MIN_FACE_PX} or more"
            )
        self.camera = _checked_camera(camera, Camera())
        bundle = load_bundle(model)
        self._backend = open_backend(backend, bundle, engines=engines, threads=threads)
        self._pipeline: Pipeline | None = Pipeline(bundle, self._backend, min_face_px)
        self._tracker = self.tracker()

    @property
    def backend(self) -> str:
        """The backend in use, which is what `auto` chose."""
        return self._backend.name

    @property
    def precisions(self) -> dict[str, str]:
        """The precision in which each network runs."""
        return {role: runner.precision for role, runner in self._backend.runners.items()}

    @property
    def spec(self) -> GazeSpec:
        """How the model wants its faces normalised."""
        return self.pipeline.spec

    @property
    def pipeline(self) -> Pipeline:
        if self._pipeline is None:
            raise GazeError("this estimator is closed")
        return self._pipeline

    def estimate(self, image: Pixels, *, boxes: Boxes | None = None) -> list[Face]:
        """The faces in one uint8 BGR or grey picture, largest first.

        `boxes` are faces or people as (x, y, width, height), searched in place of the picture.
        """
        pipeline = self.pipeline
        image = pipeline.prepare(image)
        faces = pipeline.read(image, pipeline.finder.find(image, boxes), self.camera)
        return sorted(faces, key=lambda face: -face.box[2] * face.box[3])

    def tracker(
        self,
        *,
        camera: Camera | None = None,
        profile: "Profile | str | os.PathLike[str] | None" = None,
    ) -> Tracker:
        """The state of one video. Any number of trackers can share this estimator."""
        return Tracker(self.pipeline, _checked_camera(camera, self.camera), profile)

    def track(self, frame: Pixels, time_s: float) -> list[Face]:
        """`update` on the estimator's own tracker, for the usual single video."""
        return self._tracker.update(frame, time_s)

    def predict(
        self,
        faces: NormalisedFaces | Pixels,
        *,
        head_rad: Floats | None = None,
        landmarks: Floats | None = None,
    ) -> Predictions:
        """Gaze for faces that are already normalised as `spec` says.

        A model with a single view also takes a uint8 array (faces, height, width, 3) in BGR
        order, or (faces, height, width) if it is grey.
        """
        return self.pipeline.predict(checked_faces(faces, self.spec, head_rad, landmarks))

    def close(self) -> None:
        self._pipeline = None
        self._backend.close()

    def __enter__(self) -> "Estimator":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _checked_camera(camera: object, default: Camera) -> Camera:
    if camera is None:
        return default
    if not isinstance(camera, Camera):
        raise InputError(f"camera is {camera!r}; expected a Camera, such as Camera.from_file(path)")
    return camera
