"""The lines that an existing Tiltfile lacks, and those that keep the tests out of its images."""

import ast
import contextlib
import os
import re
from collections.abc import Sequence
from pathlib import Path

from seal.common.errors import SealError
from seal.engine.project import Project
from seal.engine.setup import scaffold
from seal.engine.setup.deployed import Build
from seal.engine.setup.suggestions import Draft, Suggestion, ended, lines_of, with_lines
from seal.engine.tilt.tiltfiles import (
    DEPLOYING,
    EXTENSION,
    LOADING,
    REGISTER,
    Call,
    Tiltfiles,
    calls_in,
    literals,
)
from seal.engine.tilt.watched_files import Ignore
from seal.engine.tree.model import read_tree

_WHY_AN_ADDRESS = "Tests need the address at which they reach the application."


def lacks_a_runner(project: Project, tiltfiles: Tiltfiles) -> bool:
    """A project that uses Seal for other things, with no tests in the cluster, may do without."""
    if not tiltfiles.files or tiltfiles.fault or tiltfiles.named(REGISTER):
        return False
    loads = _loads(tiltfiles)
    return not loads or any(REGISTER in _loaded_names(call) for call in loads) or has_runner_pods(project)


def has_runner_pods(project: Project) -> bool:
    with contextlib.suppress(SealError):
        return any(runner.in_cluster for runner in read_tree(project).config.runner)
    return False


def suggest_tiltfile_lines(draft: Draft, tiltfiles: Tiltfiles, url: str | None) -> None:
    """Have the main Tiltfile load the extension, and register the runners at `url`."""
    main = tiltfiles.files[0]
    _load(draft, tiltfiles)
    if url is None:
        why = f"{_WHY_AN_ADDRESS} Give it a port-forward, and name that here or with `seal init --base-url`."
        line, where = scaffold.register_line("http://localhost:PORT"), f"Add at the end of {main}"
        draft.add(Suggestion("tiltfile:runner", "tiltfile", why, config=line, path=main, place=where))
        return
    line = scaffold.register_line(url)
    exits = _exits_after_deploying(calls_in(draft.text(main), main))
    for number, call in reversed(list(enumerate(exits, 1))):
        why = f"The Tiltfile may exit here, before its end. {_WHY_AN_ADDRESS}"
        draft.edit(f"tiltfile:exit:{number}", "tiltfile", why, main, _before(draft.text(main), call, line))
    if not any(getattr(call.statement, "value", None) is call.node for call in exits):
        text = ended(draft.text(main))
        gap = "" if text.endswith("\n\n") else "\n"
        draft.edit("tiltfile:runner", "tiltfile", _WHY_AN_ADDRESS, main, text + gap + line)


def suggest_address(draft: Draft, tiltfiles: Tiltfiles, url: str) -> None:
    """Put `url` in place of the one that is registered."""
    for number, call in enumerate(tiltfiles.named(REGISTER), 1):
        given = call.argument(0, "base_url")
        if not isinstance(given, ast.Constant) or given.lineno != given.end_lineno:
            message = (
                f"{call.file}:{call.node.lineno} computes its `base_url`, so --base-url cannot replace it."
            )
            raise SealError("usage", message, "Edit that line, or leave --base-url out.")
        if given.value != url:
            text = draft.text(call.file)
            old = lines_of(text)[given.lineno - 1].encode()
            new = old[: given.col_offset] + scaffold.starlark(url).encode() + old[given.end_col_offset :]
            changed = with_lines(text, given.lineno, 1, new.decode())
            draft.edit(
                f"tiltfile:address:{number}", "tiltfile", "--base-url names another.", call.file, changed
            )


def suggest_load_order(draft: Draft, tiltfiles: Tiltfiles) -> None:
    parsing = _first_line(tiltfiles.named("config.parse"))
    loading = _first_line(_loads(tiltfiles))
    if parsing and loading and _after_computed_contexts(tiltfiles, loading) <= parsing < loading:
        why = (
            f"config.parse() on line {parsing} would refuse Seal's flags, which ext://seal defines as it loads. "
            f"Move the load on line {loading}, and the two lines that register it, above that."
        )
        draft.add(Suggestion("tiltfile:load-order", "tiltfile", why, path=tiltfiles.files[0]))


def suggest_keeping_out(draft: Draft, project: Project, builds: Sequence[Build]) -> None:
    """An image that held the tests or their results would change with each edit to one, and with each run."""
    for build in builds:
        file = build.directory / ".dockerignore"
        if build.dockerfile and os.path.isfile(own := f"{build.dockerfile}.dockerignore"):
            file = Path(own)
        inside = [
            path
            for path in (project.outcomes_dir, project.results_dir, project.workspace)
            if build.directory in path.parents
        ]
        if not inside:
            continue
        shown = os.path.relpath(file, project.root)
        listed = (re.sub(r"^(!?)/+", r"\1", line.strip()) for line in draft.text(shown).split("\n"))
        lists = (*build.ignores, tuple(line for line in listed if line and not line.startswith("#")))
        rules = [Ignore.of(str(build.directory), patterns) for patterns in lists if patterns]
        held = [path for path in inside if not any(rule.covers(str(path)) for rule in rules)]
        if held:
            where = os.path.relpath(build.directory, project.root)
            why = f"An image is built from {where}/, so it would hold the tests and their results."
            lines = "".join(f"{path.relative_to(build.directory)}\n" for path in held)
            id = "dockerignore" if shown == ".dockerignore" else f"dockerignore:{shown}"
            draft.append(id, "project", why, shown, lines)


def _loads(tiltfiles: Tiltfiles) -> list[Call]:
    return [call for call in tiltfiles.named(*LOADING) if call.word(0, "path") == EXTENSION]


def _loaded_names(load: Call) -> list[str]:
    return [name for argument in load.node.args[1:] for name in literals(argument) or []]


def _first_line(calls: Sequence[Call]) -> int | None:
    return min((call.entry.lineno for call in calls), default=None)


def _after(call: Call) -> int:
    """The line of the main Tiltfile that follows the call."""
    return (call.entry.end_lineno or call.entry.lineno) + 1


def _load(draft: Draft, tiltfiles: Tiltfiles) -> None:
    main = tiltfiles.files[0]
    text, loads = draft.text(main), _loads(tiltfiles)
    loaded = any(call.file == main and REGISTER in _loaded_names(call) for call in loads)
    load = "" if loaded else scaffold.load_line([REGISTER])
    if registering := [c for c in tiltfiles.named("v1alpha1.extension") if c.word(0, "name") == "seal"]:
        line = max(map(_after, (*registering, *loads[:1])))
        why = f"The Tiltfile does not load {REGISTER}."
        draft.edit("tiltfile:load", "tiltfile", why, main, with_lines(text, line, 0, load))
        return
    # The extension runs `local`, which Tilt refuses until the context is allowed.
    first = _first_line([*tiltfiles.named("config.parse"), *loads]) or len(text) + 1
    allowing = tiltfiles.named("allow_k8s_contexts")
    line = max(
        _after_the_heading(text),
        _after_computed_contexts(tiltfiles, _first_line(loads)),
        *(_after(call) for call in allowing if _after(call) <= first),
    )
    repeated = "".join(
        f"{ast.unparse(call.node)}\n" for call in allowing if _after(call) > line and _fixed(call)
    )
    why = "The Tiltfile does not load ext://seal. It must, before any config.parse()."
    lines = repeated + scaffold.REGISTRATION + load + "\n"
    draft.edit("tiltfile:extension", "tiltfile", why, main, with_lines(text, line, 0, lines))


def _fixed(allowing: Call) -> bool:
    """Whether an `allow_k8s_contexts` does the same wherever it stands."""
    given = allowing.argument(0, "contexts")
    always = getattr(allowing.statement, "value", None) is allowing.node
    return always and given is not None and (bool(literals(given)) or ast.unparse(given) == "k8s_context()")


def _after_computed_contexts(tiltfiles: Tiltfiles, before: int | None) -> int:
    """Above one of these the extension would stop a plain `tilt up`, which is worse than a refused flag."""
    computed = (_after(call) for call in tiltfiles.named("allow_k8s_contexts") if not _fixed(call))
    return max((line for line in computed if not before or line <= before), default=1)


def _after_the_heading(text: str) -> int:
    """The first line after a licence or a note for editors. A comment on the first statement stays with it."""
    heading = re.match(r"(?:[ \t]*(?:#.*)?\n)*[ \t]*\n|(?:#(?:!| *-\*-| *vim?:).*\n)*", text)
    return heading[0].count("\n") + 1 if heading else 1


def _exits_after_deploying(calls: Sequence[Call]) -> list[Call]:
    """One that comes before anything is deployed only guards against a wrong use."""
    first = min((call.node.lineno for call in calls if call.name in (*DEPLOYING, "include")), default=None)
    exits = [
        call
        for call in calls
        if call.name == "exit"
        and first is not None
        and call.node.lineno >= first
        and any(isinstance(node, ast.Expr) and node.value is call.node for node in ast.walk(call.statement))
    ]
    return sorted(exits, key=lambda call: (call.node.lineno, call.node.col_offset))


def _before(text: str, call: Call, line: str) -> str:
    """`text` with `line` as the statement before `call`, which may share its line with an `if`."""
    old = lines_of(text)[call.node.lineno - 1].encode()
    lead, rest = old[: call.node.col_offset].decode(), old[call.node.col_offset :].decode()
    joint = f"{line.rstrip()}; " if lead.strip() else f"{line}{lead}"
    return with_lines(text, call.node.lineno, 1, lead + joint + rest)
