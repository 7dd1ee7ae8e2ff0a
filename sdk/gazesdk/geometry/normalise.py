"""The data sets' normalisation (Zhang, Sugano and Bulling 2018): a virtual camera per face."""

from typing import NamedTuple

from gazesdk.arrays import Floats
from gazesdk.geometry.directions import unit


class VirtualCameras(NamedTuple):
    """For each face, the turn that aims the camera at it and the zoom that sets its size."""

    rotations: Floats  # (N, 3, 3), real camera axes to virtual ones
    scales: Floats  # (N, 3): 1, 1, and the virtual distance over the real one
    distance_scaled: bool

    def to_virtual(self, directions: Floats) -> Floats:
        """Gaze directions (N, 3) as the network is taught to answer them."""
        turned = (self.rotations @ directions[..., None])[..., 0]
        return unit(turned * self.scales) if self.distance_scaled else turned

    def to_camera(self, directions: Floats) -> Floats:
        """The inverse of `to_virtual`."""
        if self.distance_scaled:
            directions = unit(directions / self.scales)
        return (directions[:, None] @ self.rotations)[:, 0]
