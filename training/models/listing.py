"""`python -m training models`."""

import json

import click
import torch
from torch.utils.flop_counter import FlopCounterMode

from gazesdk.preprocess.encode import empty_inputs
from gazesdk.preprocess.spec import GazeSpec
from training.models.names import HAZE_LITE, PAPER_MODELS
from training.models.registry import build_network


def cost(name: str) -> dict[str, int]:
    """Parameters, and multiply-accumulates for one face. No weights are allocated."""
    with torch.device("meta"):
        network = build_network(name).eval()
    spec = network.spec
    assert isinstance(spec, GazeSpec)
    inputs = [torch.from_numpy(array).to("meta") for array in empty_inputs(spec, 1).values()]
    with FlopCounterMode(display=False) as counter, torch.no_grad():
        network(*inputs)
    parameters = sum(weight.numel() for weight in network.parameters())
    return {"parameters": parameters, "macs": counter.get_total_flops() // 2}


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print JSON, not a table.")
@click.option("--all", "with_bundled", is_flag=True, help="Add the bundled gaze models.")
def models(as_json: bool, with_bundled: bool) -> None:
    """List the papers' models with their parameters and MACs."""
    names = (*(("default", HAZE_LITE) if with_bundled else ()), *PAPER_MODELS)
    costs = {name: cost(name) for name in names}
    if as_json:
        click.echo(json.dumps(costs, indent=2))
        return
    click.echo(f"{'model':<20}{'parameters':>12}{'M MACs':>10}")
    for name, row in costs.items():
        click.echo(f"{name:<20}{row['parameters']:>12,}{row['macs'] / 1e6:>10,.0f}")
