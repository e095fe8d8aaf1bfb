"""`seal-test-config.json`: what runs each group, and when a loop should stop.

pydantic checks these classes, and takes a quarter of a round's overhead to load. So they are plain dataclasses,
and a file that has passed once is not checked again.
"""

import contextlib
import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from seal.common.config_file import load_config
from seal.common.errors import SealError
from seal.common.text import read_text
from seal.engine.project import TREE_CONFIG, Project
from seal.engine.runners import TYPES, type_named

if TYPE_CHECKING:
    from seal.engine.runners.base import RunnerType

CONFIG_NAME = TREE_CONFIG


def _takers(option: str) -> str:
    return " and ".join(f"`{name}`" for name, fields in TYPES.items() if option in fields)


def _about(description: str, **limits: object) -> dict[str, object]:
    return {"description": description, **limits}


class _Strict:
    __pydantic_config__: Any = {"extra": "forbid", "strict": True}  # noqa: RUF012


@dataclass(frozen=True)
class RunnerConfig(_Strict):
    name: str = field(metadata=_about("The group this runs: a directory directly under the outcome tree."))
    runner_type: Literal[*TYPES]  # type: ignore[valid-type]
    runner_args: list[str] = field(default_factory=list, metadata=_about("Passed to the runner before `--`."))
    timeout_seconds: float = field(
        default=300, metadata=_about("The longest wait for a verdict.", gt=0, le=86400)
    )
    dockerfile: str | None = field(
        default=None, metadata=_about("`custom` only, from the tree's root. Default: `<name>/Dockerfile`.")
    )
    dockerfile_context: str | None = field(
        default=None, metadata=_about("`custom` only, from the tree's root. Default: `<name>`.")
    )
    base_image: str | None = field(
        default=None,
        metadata=_about(
            f"{_takers('base_image')} only: the base of the image that Seal builds.", pattern=r"^\S+$"
        ),
    )

    def declared(self) -> str:
        """Its fields that differ from their defaults, as JSON. Stored verdicts hold a digest of this text."""
        plain = asdict(RunnerConfig("", ""))
        own = asdict(self) | {"timeout_seconds": float(self.timeout_seconds)}
        differing = {key: value for key, value in own.items() if value != plain[key]}
        return json.dumps(differing, separators=(",", ":"), ensure_ascii=False)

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

    def __post_init__(self) -> None:
        if (self.dockerfile or self.dockerfile_context) and not self.has_own_image:
            raise ValueError(
                f"`dockerfile` and `dockerfile_context` are for {_takers('dockerfile')} runners only"
            )
        if self.base_image and "base_image" not in TYPES[self.runner_type]:
            raise ValueError(f"`base_image` is for {_takers('base_image')} runners only")


@dataclass(frozen=True)
class LoopConfig(_Strict):
    max_iterations: int = field(default=10, metadata=_about("Rounds after which a loop should stop.", gt=0))
    max_minutes: float = field(
        default=180.0, metadata=_about("Minutes after which a loop should stop.", gt=0)
    )


@dataclass(frozen=True)
class TreeConfig(_Strict):
    runner: list[RunnerConfig] = field(
        default_factory=list, metadata=_about("What runs each group.", max_length=500)
    )
    loop: LoopConfig = LoopConfig()
    tiltfile: str = field(
        default="Tiltfile",
        metadata=_about("The main Tiltfile, from the project's root.", pattern=r"^[^\x00]+$"),
    )

    def __post_init__(self) -> None:
        names = [runner.name for runner in self.runner]
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f"`runner` names the group `{name}` twice")


def read_config(project: Project, path: Path) -> TreeConfig:
    """Raises `FindingsError` when the file is broken."""
    # It holds a digest and no values, so nothing outside the owned tree can steer a run.
    checked, text = project.workspace / "checked-config", None
    with contextlib.suppress(SealError, OSError, ValueError):
        if _with_rules(text := read_text(path)) == checked.read_text():
            return _as_checked(json.loads(text))
    config = load_config(TreeConfig, path, project.relative(path), "outcome-tree")
    # This makes no workspace, so a command that only reads leaves a fresh checkout as it is.
    with contextlib.suppress(SealError, OSError):
        if text is not None and text == read_text(path):
            checked.write_text(_with_rules(text))
    return config


def _with_rules(text: str) -> str:
    return hashlib.sha256(Path(__file__).read_bytes() + text.encode()).hexdigest()


def _as_checked(data: dict[str, Any]) -> TreeConfig:
    data.pop("$schema", None)
    runners = [RunnerConfig(**runner) for runner in data.pop("runner", [])]
    return TreeConfig(runners, LoopConfig(**data.pop("loop", {})), **data)
