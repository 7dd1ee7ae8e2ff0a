"""The options that say what there is to look at, for `run` and `calibrate`."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gazesdk.cli.options import INPUT_FILE

if TYPE_CHECKING:
    from gazesdk.attention import Scene


def parse_size(
    context: click.Context, _: click.Parameter, text: str | None
) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (size := re.fullmatch(r"([1-9]\d{1,4}) ?[xX*\u00d7] ?([1-9]\d{1,4})", text.strip())):
        raise click.BadParameter(f"got {text!r}; expected a size such as 1280x720")
    return int(size[1]), int(size[2])


size_option = click.option(
    "--size", "size_px", metavar="WxH", callback=parse_size, help="Ask a camera for this size."
)
_OPTIONS = (
    click.option(
        "--zones", type=INPUT_FILE, help="A TOML file of zones, the screen and the camera's pose."
    ),
    click.option(
        "--screen",
        "screen_in",
        type=float,
        metavar="INCHES",
        help="The diagonal of a screen under the camera.",
    ),
    click.option(
        "--screen-px", metavar="WxH", callback=parse_size, help="That screen's resolution."
    ),
    click.option("--mirrored", is_flag=True, help="The camera's picture is a mirror image."),
)


def scene_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


@dataclass(frozen=True)
class SceneRequest:
    zones: Path | None
    screen_in: float | None
    screen_px: tuple[int, int] | None
    mirrored: bool

    def scene(self) -> "Scene | None":
        from gazesdk.attention import CameraPose, Scene, Screen, Zone

        if self.zones:
            if self.screen_in is not None or self.screen_px or self.mirrored:
                raise click.UsageError(
                    "with --zones, put the screen and `mirrored` in that file, not in options"
                )
            return Scene.load(self.zones)
        pose = CameraPose(mirrored=self.mirrored)
        if self.screen_in is None:
            if self.screen_px:
                raise click.UsageError("--screen-px needs --screen")
            return Scene(pose=pose) if self.mirrored else None
        screen = Screen(self.screen_in, self.screen_px or (1920, 1080), pose=pose)
        return Scene([Zone("screen", screen)], screen, pose)
