"""From normalised faces to a gaze graph's inputs."""

import numpy as np

from gazesdk.arrays import Tensors
from gazesdk.preprocess.dct import block_dct
from gazesdk.preprocess.spec import GazeSpec
from gazesdk.preprocess.warp import NormalisedFaces


def encode(faces: NormalisedFaces, spec: GazeSpec, out: Tensors | None = None) -> Tensors:
    """The inputs in the graph's order, written into `out` when the backend has buffers."""
    inputs = empty_inputs(spec, len(faces.patches[spec.patches[0].name])) if out is None else out
    for patch in spec.patches:
        pixels, encoded = faces.patches[patch.name], inputs[patch.name]
        if patch.dct_channels is None:
            encoded[...] = pixels[..., ::-1].transpose(0, 1, 4, 2, 3)
        else:
            block_dct(
                pixels.reshape(-1, *pixels.shape[2:]),
                patch.dct_channels,
                out=encoded.reshape(-1, *encoded.shape[2:]),
            )
    if spec.wants_head:
        inputs["head_rad"][...] = faces.head_rad
    if spec.wants_landmarks:
        inputs["landmarks"][...] = faces.landmarks
    return inputs


def empty_inputs(spec: GazeSpec, faces: int) -> Tensors:
    inputs: Tensors = {
        patch.name: np.empty(
            (faces, *patch.input_shape), np.float32 if patch.dct_channels else np.uint8
        )
        for patch in spec.patches
    }
    if spec.wants_head:
        inputs["head_rad"] = np.empty((faces, 2), np.float32)
    if spec.wants_landmarks:
        inputs["landmarks"] = np.empty((faces, 5, 2), np.float32)
    return inputs
