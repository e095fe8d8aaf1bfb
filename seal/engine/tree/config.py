"""`seal-test-config.json`: what runs each group, and when a loop should stop."""

from typing import Literal, Self

from pydantic import Field, model_validator

from seal.common.config_file import ConfigModel
from seal.engine.project import TREE_CONFIG

CONFIG_NAME = TREE_CONFIG
MCP_CONFIG = "seal-mcp.yaml"

RunnerType = Literal["custom", "playwright", "pytest", "tap", "mcp"]


class RunnerConfig(ConfigModel):
    name: str = Field(description="The group this runs: a directory directly under the outcome tree.")
    runner_type: RunnerType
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
        description="`playwright` and `pytest` only: the base of the image that Seal builds.",
    )

    @property
    def in_cluster(self) -> bool:
        return self.runner_type in ("custom", "playwright", "pytest")

    @property
    def dockerfile_path(self) -> str:
        return self.dockerfile or f"{self.name}/Dockerfile"

    @property
    def context_path(self) -> str:
        return self.dockerfile_context or self.name

    @model_validator(mode="after")
    def _fields_fit_the_type(self) -> Self:
        if self.runner_type != "custom" and (self.dockerfile or self.dockerfile_context):
            raise ValueError("`dockerfile` and `dockerfile_context` are for `custom` runners only")
        if self.base_image and self.runner_type not in ("playwright", "pytest"):
            raise ValueError("`base_image` is for `playwright` and `pytest` runners only")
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
