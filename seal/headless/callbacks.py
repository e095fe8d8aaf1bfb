"""`seal _tilt ...`: how `ext://seal` calls back. No part of the documented command line, and free of Typer."""

import json
import signal
import sys
from typing import Any

from seal.common.errors import SealError
from seal.engine.project import Project, find_project
from seal.headless import output


def answer(arguments: list[str]) -> int:
    match arguments:
        case ["ask", question]:
            return _answer_question(question, json.load(sys.stdin))
        case ["step", resource, step, name]:
            return _take_step(resource, step, name)
        case ["gate"]:
            return _hold_gate()
    raise SealError("usage", "`seal _tilt` is for the Tilt extension.", "See `seal --help`.")


def _answer_question(question: str, given: dict[str, Any]) -> int:
    """An error is an answer too: Tilt would print the output of a command that fails, values and all."""
    try:
        project = find_project(needs_tilt=True, k8s_dir=given.get("k8s_dir"))
        reply = _reply(project, question, given)
    except SealError as error:
        reply = {"error": f"{error.message}\nfix: {error.fix}"}
    sys.stdout.write(json.dumps(reply))
    return 0


def _reply(project: Project, question: str, given: dict[str, Any]) -> dict[str, Any]:
    if question == "session":
        from seal.engine.tiltfile.plan import session_plan

        return session_plan(project, given["command_line"], given["subcommand"])
    if question == "groups":
        from seal.engine.runners.pod.manifest import PodSettings
        from seal.engine.tiltfile.groups import groups_plan

        return groups_plan(project, PodSettings(**given["pod"]))
    from seal.engine.tiltfile.overlay import deployable, refuse_unknown_overlay

    refuse_unknown_overlay(project, given["overlay"])
    return deployable(project, given["directory"], given["built"], given["developed"])


def _take_step(resource: str, step: str, name: str) -> int:
    from seal.engine.tilt.session import require_session
    from seal.engine.tilt.steps import leaving_word_of_failure

    project = find_project(needs_tilt=True)

    def say(line: str) -> None:
        output.say(line)
        sys.stdout.flush()

    with leaving_word_of_failure(project, resource):
        session = require_session(project, resource)
        if step == "reset":
            from seal.engine.tiltfile.resets import run_reset

            run_reset(project, session, name, say)
        elif step == "publish":
            from seal.engine.tiltfile.publishing import publish_image

            say(f"Pushed {publish_image(session, name)}")
        else:
            from seal.engine.tiltfile.service_tests import judge_service_tests, run_service_tests

            if step == "test":
                run_service_tests(project, session, name, say)
            else:
                say(judge_service_tests(project, session, name))
    return 0


def _hold_gate() -> int:
    from seal.engine.runs.gate import gate_alone
    from seal.engine.tilt.session import require_session
    from seal.headless.progress import Progress
    from seal.headless.rounds import conclude

    project = find_project(needs_tilt=True)
    tree, report = gate_alone(project, require_session(project, "the gate"), Progress(plain=True))
    if conclude(tree, report, as_json=False, was_round=report.scope == "round"):
        return 1
    sys.stdout.flush()
    # To `tilt ci`, a server that exits has failed.
    while True:
        signal.pause()
