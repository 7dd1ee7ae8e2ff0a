"""From a model's name and a user's changes to the recipe that trains it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import torch

from training.datasets.gaze_set import GazeSet
from training.datasets.splits import Paper, Split
from training.models.channel_net import ChannelSettings
from training.models.haze_settings import NAMED, HazeSettings
from training.models.registry import build_network
from training.recipes import channel_selection, haze, haze_lite
from training.recipes.run import Run, Trained
from training.settings import changed, split_changes


class Recipe(NamedTuple):
    paper: Paper
    name: str
    options: dict[str, Any]  # of the network
    plan: Any

    def train(self, data: GazeSet, split: Split, run: Run) -> Trained:
        train = haze.train if self.paper == "haze" else channel_selection.train
        return train(self.name, self.options, self.plan, data, split, run)


def choose_recipe(
    name: str, changes: Mapping[str, Any], epochs: int | None = None, on_renders: bool = False
) -> Recipe:
    """Every setting is checked here, before any data is read."""
    plan: Any = channel_selection.ChannelPlan()
    if is_haze := name in NAMED:
        plan = haze_lite.PLAN if on_renders else haze.usual_plan(name)
    options, own = split_changes(changes, HazeSettings if is_haze else ChannelSettings, type(plan))
    lengths = {field: epochs for field in plan.__struct_fields__ if epochs and "epochs" in field}
    with torch.device("meta"):
        build_network(name, **options)
    return Recipe(
        "haze" if is_haze else "channel-selection", name, options, changed(plan, lengths | own)
    )
