"""`python -m training`: a command's module is imported only when it is used."""

from pkgutil import resolve_name
from typing import Any

import click

from gazesdk.errors import GazeError

COMMANDS: dict[str, str] = {
    "prepare": "training.assets.command:prepare",
    "render": "training.synthetic.command:render",
    "sample": "training.synthetic.command:sample",
    "train": "training.__main__:train",
}
RECIPES = {
    "default": "training.default_gaze.recipe:command",
    "detector": "training.finding.recipes:detector",
    "follower": "training.finding.recipes:follower",
}


class LazyGroup(click.Group):
    """Subcommands given as `module:attribute`. Errors print as one line."""

    def __init__(self, name: str, targets: dict[str, str], **settings: Any) -> None:
        super().__init__(name, **settings)
        self.targets = targets

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.targets)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return resolve_name(self.targets[cmd_name]) if cmd_name in self.targets else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (GazeError, OSError) as error:
            raise click.ClickException(str(error)) from error


train = LazyGroup("train", RECIPES, help="Train a model. Run the same command again to resume.")
main = LazyGroup(
    "training",
    COMMANDS,
    help="Train, evaluate and calibrate gazesdk's networks.",
    context_settings={"show_default": True},
)

if __name__ == "__main__":
    main()
