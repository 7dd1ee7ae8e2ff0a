"""`python -m training`: a command's module is imported only when it is used."""

from gazesdk.cli.main import LazyGroup
from training.models.names import TRAINABLE_ON_DATA

COMMANDS: dict[str, str] = {
    "prepare": "training.assets.command:prepare",
    "render": "training.synthetic.command:render",
    "sample": "training.synthetic.command:sample",
    "train": "training.__main__:train",
    "finding": "training.finding.figures:finding",
    "calibrate": "training.calibrate:calibrate",
    "channels": "training.channels:channels",
    "evaluate": "training.evaluate:evaluate",
    "models": "training.models.listing:models",
    "render-set": "training.datasets.rendered:render_set",
    "reproduce": "training.reproduce.command:reproduce",
}
RECIPES = {
    "default": "training.default_gaze.recipe:default",
    "detector": "training.finding.recipes:detector",
    "follower": "training.finding.recipes:follower",
    **dict.fromkeys(TRAINABLE_ON_DATA, "training.recipes.command:paper_model"),
}


train = LazyGroup("train", lazy=RECIPES, help="Train a model. The same command again resumes it.")
main = LazyGroup(
    "training",
    lazy=COMMANDS,
    help="Train, evaluate and calibrate gazesdk's networks.",
    context_settings={"show_default": True, "help_option_names": ["-h", "--help"]},
)

if __name__ == "__main__":
    main()
