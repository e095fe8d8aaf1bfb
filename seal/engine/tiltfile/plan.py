"""What the extension must know when it loads: the flags, the overlays, and whether a gate is running."""

import os
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from seal.engine.project import WORKSPACE, Project
from seal.engine.tilt.credential_agent import AGENT_VARIABLE
from seal.engine.tilt.declarations import driving_gate
from seal.engine.tilt.flags import parse_flags, parses_its_own_flags, saved_flags, tiltfile_arguments


def session_plan(project: Project, command_line: Sequence[str], subcommand: str) -> dict[str, Any]:
    arguments = tiltfile_arguments(command_line)
    # `tilt args` changes them while a session runs.
    if subcommand == "up":
        from seal.engine.tilt.session import find_session

        session = find_session(project, os.getppid())
        arguments = session.arguments() if session else arguments
    flags = parse_flags(arguments, saved_flags(project))
    driven = driving_gate()
    asked = bool(os.environ.get("SEAL_CI")) if flags.run_outcomes is None else flags.run_outcomes
    return {
        "flags": asdict(flags),
        "project_parses": bool(flags.given) and parses_its_own_flags(project),
        "gate": "driven" if driven else "alone" if asked else None,
        "enabled": driven["enabled"] if driven else None,
        "root": str(project.root),
        "agent": os.environ.get(AGENT_VARIABLE) or None,
        "generated": [str(project.root / WORKSPACE), str(project.results_dir)],
    }
