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
class Wiring:
    loaded: bool = False
    keeper: str | None = None
    services: list[Service] = field(default_factory=list)
    resets: list[Reset] = field(default_factory=list)
    filled: list[str] = field(default_factory=list)
    """The service directories that the overlay's objects are filled from."""
    k8s_dir: str | None = None
    variant: str = ""
    """The flags that chose what is deployed."""
    runners: Runners | None = None


def read_wiring(config_maps: Iterable[Mapping[str, Any]]) -> Wiring:
    data = (config_map.get("data") or {} for config_map in config_maps)
    declarations = sorted((int(d["order"]), d["seal"], json.loads(d["fields"])) for d in data if "seal" in d)
    wiring = Wiring()
    for _, kind, fields in declarations:
        match kind:
            case "session":
                wiring.loaded, wiring.keeper = True, fields["keeper"]
            case "service":
                wiring.services.append(Service(**fields))
            case "reset":
                wiring.resets.append(Reset(**fields))
            case "overlay":
                wiring.filled += fields["filled"]
                wiring.k8s_dir, wiring.variant = fields["directory"], fields["variant"]
            case "runners":
                wiring.runners = Runners(**fields)
    return wiring
