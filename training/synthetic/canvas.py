"""An off-screen OpenGL surface that draws what a pinhole camera sees."""

import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import moderngl
import numpy as np

from gazesdk.arrays import Floats, Pixels
from gazesdk.errors import GazeError

_SHADERS = Path(__file__).with_name("shaders")
_DEPTH_RANGE_MM = 320


class Canvas:
    def __init__(self) -> None:
        # Mesa's threads cost more than they gain on pictures this small.
        os.environ.setdefault("LP_NUM_THREADS", "0")
        try:
            self.gl = moderngl.create_context(standalone=True, backend="egl")  # type: ignore[arg-type]
        except Exception as error:  # glcontext raises nothing narrower
            raise GazeError(
                f"rendering needs EGL ({error}); on Debian, install libegl1 libegl-mesa0 "
                "libgl1-mesa-dri libegl-dev libgl-dev"
            ) from error
        self.gl.blend_func = moderngl.ONE, moderngl.ONE_MINUS_SRC_ALPHA
        self.gl.front_face = "cw"  # y points down
        self._targets: dict[tuple[int, int], moderngl.Framebuffer] = {}
        self._textures: dict[tuple[int, int], moderngl.Texture] = {}

    def program(self, name: str) -> moderngl.Program:
        vertex, fragment = (_SHADERS / f"{name}.glsl").read_text().split("// fragment\n")
        header = (_SHADERS / "common.glsl").read_text()
        return self.gl.program(vertex_shader=header + vertex, fragment_shader=header + fragment)

    def use_texture(self, picture: Pixels) -> None:
        size = picture.shape[1], picture.shape[0]
        if size not in self._textures:
            texture = self._textures[size] = self.gl.texture(size, 3)
            texture.repeat_x = texture.repeat_y = False
        self._textures[size].write(np.ascontiguousarray(picture))
        self._textures[size].use()

    def begin(self, size_px: tuple[int, int]) -> None:
        # No multisampling: it doubles the cost. For smooth edges, draw larger and shrink.
        if size_px not in self._targets:
            self._targets[size_px] = self.gl.simple_framebuffer(size_px)
        self._target = self._targets[size_px]
        self._target.use()
        self._target.clear()

    def draw(self, part: moderngl.VertexArray, uniforms: Mapping[str, Any], solid: bool) -> None:
        """Draw with those of the uniforms that the part's program uses."""
        self.gl.enable_only(moderngl.DEPTH_TEST | (moderngl.CULL_FACE if solid else moderngl.BLEND))
        for name in part.program:
            if name in uniforms:
                part.program[name].write(np.asarray(uniforms[name], np.float32).tobytes())  # type: ignore[union-attr]
        part.render()

    def finish(self) -> Pixels:
        """The picture as BGRA, its colours multiplied by alpha."""
        width, height = self._target.size
        return np.frombuffer(self._target.read(components=4), np.uint8).reshape(height, width, 4)


@cache
def shared_canvas() -> Canvas:
    """A process has one, because only one OpenGL context is current at a time."""
    return Canvas()


def to_clip(
    matrix: Floats, size_px: tuple[int, int], rotation: Floats, position_mm: Floats
) -> Floats:
    """From an object's frame to OpenGL's clip space, column by column as GLSL stores it."""
    near, far = max(position_mm[2] - _DEPTH_RANGE_MM, 20), position_mm[2] + _DEPTH_RANGE_MM
    projection = np.zeros((4, 4))
    projection[:2, :3] = 2 * matrix[:2] / np.reshape(size_px, (2, 1))
    projection[:2, 2] += 1 / np.array(size_px) - 1
    projection[2, 2:] = (far + near) / (far - near), -2 * far * near / (far - near)
    projection[3, 2] = 1
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = rotation, position_mm
    return (projection @ pose).T


def over(layer: Pixels, background: Pixels) -> Pixels:
    """A `Canvas.finish` picture laid over a BGR background."""
    clear = cv2.cvtColor(255 - layer[..., 3], cv2.COLOR_GRAY2BGR)
    behind = cv2.multiply(background, clear, scale=1 / 255)
    return cv2.add(cv2.cvtColor(layer, cv2.COLOR_BGRA2BGR), behind)
