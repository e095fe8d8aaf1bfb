"""The types of runner. Each is the object `TYPE` of the folder of its name, imported on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, cast

if TYPE_CHECKING:
    from seal.engine.runners.base import RunnerType

TYPES: dict[str, tuple[str, ...]] = {
    "custom": ("dockerfile", "dockerfile_context"),
    "playwright": ("base_image",),
    "pytest": ("base_image",),
    "tap": (),
    "mcp": (),
}
"""With the optional config fields that each takes, so that reading a config imports none."""


def type_named(name: str) -> "RunnerType":
    return cast("RunnerType", import_module(f"{__name__}.{name}").TYPE)
