"""How the session's services look: a table, and the details of one."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from rich.text import Text

from seal.common.text import count
from seal.tui import look
from seal.tui.look import MUTED, fit, plain, prose
from seal.tui.widgets.page import Line, labelled, section, verbatim
from seal.wording.units import ago

if TYPE_CHECKING:
    from seal.engine.dashboard.services import ServiceStatus, SessionStatus

_COLUMNS = ("name", "state", "ready", "restarts", "build", "tests", "reset", "pod")


def absence(session: "SessionStatus | None", starting: bool) -> str:
    if session is None:
        return "Looking for this project's Tilt session…"
    if session.trouble or session.port:
        return session.trouble or "The session has no services."
    return (
        "Starting the session…" if starting else "No Tilt session. Press `u` to start one, or run `seal up`."
    )


def subtitle(session: "SessionStatus | None") -> str:
    if session is None or session.port is None:
        return ""
    failing = sum(service.overall[0] == "bad" for service in session.services)
    return session.trouble or f"{f'{failing} failing · ' if failing else ''}Tilt on localhost:{session.port}"


def summary(services: Iterable["ServiceStatus"]) -> Text:
    """Every service on one line, the ones in trouble first."""
    facts = []
    for service in services:
        health, words = service.overall
        if health == "good":
            words = count(service.restarts, "restart") if service.restarts else ""
        facts.append((health, f"{service.name} {words}".strip()))
    facts.sort(key=lambda fact: ("bad", "busy", "good", "off").index(fact[0]))
    return look.joined([look.fact(*fact) for fact in facts], "  ")


def row(services: Mapping[str, "ServiceStatus"], name: str | None, width: int) -> Text:
    """One service's row, or with no `name` the columns' headings. Columns that do not fit are left out."""
    table = {service.name: _cells(service) for service in services.values()}
    line = Text()
    for column in _COLUMNS:
        if not any(cells[column] for cells in table.values()):
            continue
        length = max(len(column), *(cells[column].cell_len for cells in table.values()))
        if line and line.cell_len + length > width:
            continue
        cell = plain(column, MUTED) if name is None else table.get(name, {}).get(column, Text())
        line += fit(cell, length) + "  "
    return fit(line, width)


def details(service: "ServiceStatus") -> list[Line]:
    cells = _cells(service)
    lines: list[Line] = [labelled(column, cells[column]) for column in _COLUMNS[1:] if cells[column]]
    lines += [Text(), prose("Press `l` to follow its log.", MUTED)]
    return lines + section("Errors", [line for error in service.errors for line in verbatim(error, "red")])


def _cells(service: "ServiceStatus") -> dict[str, Text]:
    ready, containers = service.ready
    health, build = service.build
    when = f" {ago(service.built)}" if service.built and health != "busy" else ""
    reset = ago(service.last_reset) if service.last_reset else "never"
    return {
        "name": plain(service.name, "bold"),
        "state": look.fact(*service.state),
        "ready": plain(
            f"{ready}/{containers}" if containers else "", "" if ready == containers else "yellow"
        ),
        "restarts": plain(str(service.restarts) if containers else "", "red" if service.restarts else MUTED),
        "build": plain(build + when, "" if health == "good" else look.STATES[health][1]),
        "tests": look.fact(*service.tests) if service.tests else Text(),
        "reset": plain(reset if service.has_reset else "", "" if service.last_reset else MUTED),
        "pod": plain(service.pod or "", MUTED),
    }
