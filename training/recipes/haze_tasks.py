"""What HAZE-Net is taught in each phase (sections 3.3 and 3.4 of the paper)."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from training.models.haze_net import HazeNet, to_unit_pixels
from training.recipes.feed import Batch, Feed
from training.recipes.scoring import errors_deg, on_device_of, psnr_db, ssim


class _Phase:
    """`fit` is handed only the modules that a phase trains, so the task holds the whole."""

    def __init__(
        self, haze: HazeNet, training: Feed, validation: Feed, identity: str, squared: bool = True
    ) -> None:
        self._squared = squared
        self.haze, self.batch, self.identity = haze, training.batch, identity
        self._validation = validation

    def _enlarged(self, batch: Any) -> tuple[Tensor, Any]:
        small = to_unit_pixels(batch.inputs["face"])
        levels = self.haze.levels(small)
        return self.haze.enlarge(small, levels), levels

    def _angles_rad(self, pixels: Tensor, levels: Any, batch: Any) -> Tensor:
        return self.haze.look(pixels, levels, batch.inputs["head_rad"], batch.inputs["landmarks"])

    def _gaze_loss(self, pixels: Tensor, levels: Any, batch: Any) -> Tensor:
        """Equation 6, or its root, which shrinks uncertain angles less."""
        errors_rad = self._angles_rad(pixels, levels, batch).float() - batch.angles_rad
        squares = errors_rad.square().sum(1)
        return (squares if self._squared else (squares + 1e-5).sqrt()).mean()

    @torch.no_grad()
    def figures(self, batches: Iterable[Batch], *, picture: bool, gaze: bool) -> dict[str, float]:
        rows = defaultdict(list)
        for batch in batches:
            tensors = on_device_of(self.haze, batch)
            pixels, levels = self._enlarged(tensors)
            if gaze:
                answers_rad = self._angles_rad(pixels, levels, tensors)
                rows["error_deg"].append(errors_deg(answers_rad, batch.angles_rad))
            if picture:
                pair = pixels.clamp(0, 1), to_unit_pixels(tensors.sharp)
                border_px = 10 if self.haze.settings.scale == 4 else 8
                rows["psnr_db"].append(psnr_db(*pair, border_px).cpu().numpy())
                rows["ssim"].append(ssim(*pair).cpu().numpy())
        return {name: float(np.concatenate(values).mean()) for name, values in rows.items()}


class SuperResolutionTask(_Phase):
    def losses(self, module: nn.Module, batch: Any) -> dict[str, Tensor]:
        return {
            "pixels": nn.functional.l1_loss(self._enlarged(batch)[0], to_unit_pixels(batch.sharp))
        }

    def validate(self, module: nn.Module) -> dict[str, float]:
        return self.figures(self._validation, picture=True, gaze=False)


class GazeModuleTask(_Phase):
    """On sharp faces; or, if nothing enlarges the small ones, on those."""

    def _enlarged(self, batch: Any) -> tuple[Tensor, Any]:
        small = to_unit_pixels(batch.inputs["face"])
        direct = self.haze.settings.enlarger == "none"
        return small if direct else to_unit_pixels(batch.sharp), self.haze.levels(small)

    def losses(self, module: nn.Module, batch: Any) -> dict[str, Tensor]:
        return {"gaze": self._gaze_loss(*self._enlarged(batch), batch)}

    def validate(self, module: nn.Module) -> dict[str, float]:
        return self.figures(self._validation, picture=False, gaze=True)


class AlternatingTask(_Phase):
    """Each epoch is phase 1 (super-resolution learns), then phase 2 (the gaze module learns)."""

    def __init__(
        self,
        haze: HazeNet,
        training: Feed,
        validation: Feed,
        identity: str,
        alpha: float,
        sr_share: float,
        squared: bool = True,
    ) -> None:
        super().__init__(haze, training, validation, identity, squared)
        self._alpha, self._epoch_steps = alpha, training.steps_per_epoch
        self._sr_share = sr_share if haze.settings.enlarger == "learned" else 0

    def frozen(self, haze: HazeNet, step: int) -> list[nn.Module]:
        period = max(2, self._epoch_steps)
        return [haze.gaze if step % period < self._sr_share * period else haze.enlarger]

    def losses(self, haze: HazeNet, batch: Any) -> dict[str, Tensor]:
        pixels, levels = self._enlarged(batch)
        gaze = self._gaze_loss(pixels, levels, batch)
        if haze.gaze.training:
            return {"gaze": gaze}
        pixel_loss = nn.functional.l1_loss(pixels, to_unit_pixels(batch.sharp))
        return {"pixels": pixel_loss, "alpha_gaze": self._alpha * gaze}

    def validate(self, haze: HazeNet) -> dict[str, float]:
        return self.score(self._validation)

    def score(self, batches: Iterable[Batch]) -> dict[str, float]:
        return self.figures(batches, picture=self.haze.settings.enlarger != "none", gaze=True)
