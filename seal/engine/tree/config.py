"""`seal-test-config.json`: what runs each group, and when a loop should stop."""

from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field, model_validator

from seal.common.config_file import ConfigModel
from seal.engine.project import TREE_CONFIG
from seal.engine.runners import TYPES, type_named

if TYPE_CHECKING:
    from seal.engine.runners.base import RunnerType

CONFIG_NAME = TREE_CONFIG


def _takers(field: str) -> str:
    return " and ".join(f"`{name}`" for name, fields in TYPES.items() if field in fields)


class RunnerConfig(ConfigModel):
    name: str = Field(description="The group this runs: a directory directly under the outcome tree.")
    runner_type: Literal[*TYPES]  # type: ignore[valid-type]
    runner_args: list[str] = Field(default=[], description="Passed to the runner before `--`.")
    timeout_seconds: float = Field(default=300, gt=0, le=86400, description="The longest wait for a verdict.")
    dockerfile: str | None = Field(
        default=None, description="`custom` only, from the tree's root. Default: `<name>/Dockerfile`."
    )
    dockerfile_context: str | None = Field(
        default=None, description="`custom` only, from the tree's root. Default: `<name>`."
    )
    base_image: str | None = Field(
        default=None,
        pattern=r"^\S+$",
        description=f"{_takers('base_image')} only: the base of the image that Seal builds.",
    )

    @property
    def type(self) -> "RunnerType":
        return type_named(self.runner_type)

    @property
    def in_cluster(self) -> bool:
        return self.type.in_cluster

    @property
    def has_own_image(self) -> bool:
        return "dockerfile" in TYPES[self.runner_type]

    @property
    def dockerfile_path(self) -> str:
        return self.dockerfile or f"{self.name}/Dockerfile"

    @property
    def context_path(self) -> str:
        return self.dockerfile_context or self.name

    @model_validator(mode="after")
    def _fields_fit_the_type(self) -> Self:
        if not self.has_own_image and (self.dockerfile or self.dockerfile_context):
            raise ValueError(
                f"`dockerfile` and `dockerfile_context` are for {_takers('dockerfile')} runners only"
            )
        if self.base_image and "base_image" not in TYPES[self.runner_type]:
            raise ValueError(f"`base_image` is for {_takers('base_image')} runners only")
        return self


class LoopConfig(ConfigModel):
    max_iterations: int = Field(default=10, gt=0, description="Rounds after which a loop should stop.")
    max_minutes: float = Field(default=180, gt=0, description="Minutes after which a loop should stop.")


class TreeConfig(ConfigModel):
    runner: list[RunnerConfig] = Field(default=[], max_length=500, description="What runs each group.")
    loop: LoopConfig = LoopConfig()
    tiltfile: str = Field(
        default="Tiltfile", pattern=r"^[^\x00]+$", description="The main Tiltfile, from the project's root."
    )

    @model_validator(mode="after")
    def _one_runner_a_group(self) -> Self:
        names = [runner.name for runner in self.runner]
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f"`runner` names the group `{name}` twice")
        return self
