"""`python -m training channels`: see what each DCT channel holds, and choose some."""

from pathlib import Path

import click
import cv2
import numpy as np
import torch
from tqdm import tqdm

from gazesdk.arrays import Floats, Pixels
from gazesdk.errors import InputError
from gazesdk.geometry.directions import separation_deg, to_directions
from gazesdk.media.pictures import read_picture
from gazesdk.preprocess.channels import CHANNEL_COUNT
from gazesdk.preprocess.dct import block_dct
from training import options
from training.checkpoint import load_gaze_checkpoint
from training.datasets.gaze_set import GazeSet
from training.datasets.opening import open_set
from training.datasets.splits import draw, faces_of, usual_test_people
from training.models.channel_net import RGB_TO_YCBCR, SIDE_PX, ChannelNet
from training.models.face_patch import FACE, face_spec
from training.models.linear_maps import dct_basis
from training.recipes.feed import Feed, plain_batches

_PLANES = ("Y", "Cb", "Cr")
_PROBE_FACES = 1000


@click.group()
def channels() -> None:
    """See what each DCT channel holds, and choose some."""


def isolated(face: Pixels) -> Floats:
    """(plane, frequency, H, W): the picture that each channel alone gives back."""
    coefficients = block_dct(face, "FD0").reshape(3, 64, face.shape[0] // 8, face.shape[1] // 8)
    basis = dct_basis(8).astype(np.float32)
    waves = np.einsum("vy,ux->vuyx", basis, basis).reshape(64, 8, 8)
    return np.einsum("pfij,fyx->pfiyjx", coefficients, waves).reshape(3, 64, *face.shape[:2])


@channels.command()
@click.argument("picture", type=options.FILE)
@click.option("--output", type=click.Path(dir_okay=False, path_type=Path), default="channels.png")
@click.option("--gain", type=click.FloatRange(0, 100), default=4.0, help="Of all but the means.")
def show(picture: Path, output: Path, gain: float) -> None:
    """Draw each channel of PICTURE alone: Y, Cb, Cr and all three (the thesis's figure 2)."""
    from matplotlib.figure import Figure

    face = cv2.resize(read_picture(picture), (SIDE_PX, SIDE_PX), interpolation=cv2.INTER_AREA)
    planes = isolated(face)
    planes[:, 0] -= 128
    planes[:, 1:] *= gain
    sheets = planes.reshape(3, 8, 8, SIDE_PX, SIDE_PX).swapaxes(2, 3).reshape(3, 8 * SIDE_PX, -1)
    to_rgb = np.linalg.inv(RGB_TO_YCBCR).astype(np.float32)
    figure = Figure(figsize=(18, 18), layout="constrained")
    shown = {**dict(zip(_PLANES, np.eye(3), strict=True)), "Y, Cb and Cr": np.ones(3)}
    for panel, (title, kept) in zip(figure.subplots(2, 2).flat, shown.items(), strict=True):
        rgb = 128 + sheets.transpose(1, 2, 0) @ (to_rgb * kept).T.astype(np.float32)
        panel.imshow(rgb.clip(0, 255).astype(np.uint8), extent=(-0.5, 7.5, 7.5, -0.5))
        panel.set(title=title, xlabel="horizontal frequency", ylabel="vertical frequency")
    figure.savefig(output)
    click.echo(f"Wrote {output}")


def probe_errors_deg(coefficients: Floats, angles_rad: Floats, fitted: int) -> Floats:
    """For each channel of (N, C, H, W), how well a ridge regression on it alone reads the gaze.

    It is fitted to the first `fitted` faces and scored on the rest.
    """
    mean_rad, errors = angles_rad[:fitted].mean(0), []
    for channel in tqdm(coefficients.swapaxes(0, 1), unit="channel", delay=2, leave=False):
        maps = channel.reshape(len(channel), -1).astype(np.float32)
        maps -= maps[:fitted].mean(0)
        kernel = maps @ maps[:fitted].T
        ridge = (0.3 * kernel.diagonal().mean() + 1e-3) * np.eye(fitted, dtype=np.float32)
        weights = np.linalg.solve(kernel[:fitted] + ridge, angles_rad[:fitted] - mean_rad)
        answers = to_directions(kernel[fitted:] @ weights + mean_rad)
        errors.append(separation_deg(answers, to_directions(angles_rad[fitted:])).mean())
    return np.array(errors)


def _probe(data: GazeSet, indices: Floats) -> Floats:
    fitted, scored = draw(data, indices, len(indices) * 3 // 4, 0)
    spec = face_spec(SIDE_PX, data.camera, dct_channels=tuple(range(CHANNEL_COUNT)))
    feed = Feed(plain_batches(data, spec), np.r_[fitted, scored], 32)
    pairs = [(batch.inputs[FACE][:, 0].astype(np.float16), batch.angles_rad) for batch in feed]
    coefficients, angles_rad = map(np.concatenate, zip(*pairs, strict=True))
    return probe_errors_deg(coefficients, angles_rad, len(fitted))


@torch.no_grad()
def _mean_gates(checkpoint: Path, data: GazeSet, indices: Floats) -> Floats:
    network, info, spec = load_gaze_checkpoint(checkpoint)
    if not isinstance(network, ChannelNet) or network.gate is None:
        raise InputError(f"{checkpoint} holds {info.name}; expected a model that ends in -fdd7")
    feed = Feed(plain_batches(data, spec), indices, 32)
    gates = [network.gated(torch.from_numpy(batch.inputs[FACE]))[1] for batch in feed]
    return np.concatenate([np.asarray(batch) for batch in gates]).mean(0)


@channels.command()
@options.data_option()
@click.option("--gate", type=options.FILE, help="Rank by how far this FDD7 checkpoint opens each.")
@click.option("--keep", type=click.IntRange(1, CHANNEL_COUNT), default=12)
@options.test_people_option
def rank(data_path: Path, gate: Path | None, keep: int, test_people: list[str]) -> None:
    """Rank the channels on the training people, and print a static selection."""
    data = open_set(data_path)
    test = faces_of(data, test_people or usual_test_people(data, "channel-selection"))
    indices = np.setdiff1d(np.arange(len(data)), test) if len(test) < len(data) else test
    indices = np.random.default_rng(0).permutation(indices)[:_PROBE_FACES]
    scores = _mean_gates(gate, data, indices) if gate else _probe(data, indices)
    best = np.argsort(-scores if gate else scores, kind="stable")[:keep].tolist()
    click.echo(f"channel  plane  vertical  horizontal  {'mean gate' if gate else 'probe, deg':>10}")
    for channel in best:
        plane, vertical, horizontal = _PLANES[channel // 64], channel // 8 % 8, channel % 8
        click.echo(f"{channel:>7}{plane:>7}{vertical:>10}{horizontal:>12}{scores[channel]:>12.3f}")
    selection = ",".join(map(str, sorted(best)))
    click.echo(
        f"Next: python -m training train alexnet-lc-custom --data {data_path} "
        f'--set "channels=[{selection}]"'
    )
