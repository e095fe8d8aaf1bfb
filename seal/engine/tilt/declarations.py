"""What the project's Tiltfiles declared through `ext://seal`, and the names of Seal's own resources.

The extension leaves each declaration in Tilt's API as a ConfigMap, which never reaches the cluster.
"""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

GATE_VARIABLE = "SEAL_GATE"
OWN_PREFIX = "seal_"
VERDICT_RESOURCE = "seal_outcomes"
ALONE_RESOURCE = "seal_gate"
HOLD_RESOURCE = "seal_gate_hold"


def driving_gate() -> dict[str, Any] | None:
    """From the `seal ci` that started this Tilt and drives it: the `groups` that it will run.

    `enabled` lists the resources to enable, if the Tiltfile leaves some out.
    """
    text = os.environ.get(GATE_VARIABLE)
    return dict(json.loads(text)) if text else None


def runner_resource(group: str) -> str:
    return f"seal_outcome_tests_{group.replace('-', '_')}"


@dataclass(frozen=True, slots=True)
class Service:
    name: str
    directory: str
    workload: str | None
    settled: bool
    registry: str | None
    test_command: str | list[str] | None
    junit_directory: str | None
    test_resources: list[str]


@dataclass(frozen=True, slots=True)
class Reset:
    name: str
    resource: str
    directory: str
    command: list[str]


@dataclass(frozen=True, slots=True)
class Runners:
    base_url: str
    resource_deps: list[str]
    namespace: str | None
    outcomes_dir: str
    video_on_failure: bool
    video_on_success: bool


@dataclass(slots=True)
class Declarations:
    loaded: bool = False
    agent: str | None = None
    services: list[Service] = field(default_factory=list)
    resets: list[Reset] = field(default_factory=list)
    filled: list[str] = field(default_factory=list)
    """The service directories that the overlay's objects are filled from."""
    k8s_dir: str | None = None
    variant: str = ""
    """The flags that chose what is deployed."""
    runners: Runners | None = None


def read_declarations(config_maps: Iterable[Mapping[str, Any]]) -> Declarations:
    data = (config_map.get("data") or {} for config_map in config_maps)
    in_order = sorted((int(d["order"]), d["seal"], json.loads(d["fields"])) for d in data if "seal" in d)
    declared = Declarations()
    for _, kind, fields in in_order:
        match kind:
            case "session":
                declared.loaded, declared.agent = True, fields["agent"]
            case "service":
                declared.services.append(Service(**fields))
            case "reset":
                declared.resets.append(Reset(**fields))
            case "overlay":
                declared.filled += fields["filled"]
                declared.k8s_dir, declared.variant = fields["directory"], fields["variant"]
            case "runners":
                declared.runners = Runners(**fields)
    return declared
