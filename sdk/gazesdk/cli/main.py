"""The `gazesdk` command. A subcommand's module is imported only when it is wanted."""

from importlib import import_module
from typing import Any

import click

from gazesdk.errors import GazeError

COMMANDS = {
    "bench": "gazesdk.cli.bench:bench",
    "calibrate": "gazesdk.cli.calibrate:calibrate",
    "demo": "gazesdk.cli.demo:demo",
    "info": "gazesdk.cli.info:info",
    "run": "gazesdk.cli.run:run",
}


class LazyGroup(click.Group):
    """Loads commands from "module:function" names, and reports errors without a traceback."""

    def __init__(self, *args: Any, lazy: dict[str, str], **options: Any) -> None:
        super().__init__(*args, **options)
        self._lazy = lazy

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted([*self._lazy, *self.commands])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self._lazy:
            return self.commands.get(cmd_name)
        module, name = self._lazy[cmd_name].split(":")
        return getattr(import_module(module), name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click leaves quietly
        except (GazeError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=LazyGroup, lazy=COMMANDS, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="gazesdk")
def main() -> None:
    """Camera frame in, where each person looks out."""
