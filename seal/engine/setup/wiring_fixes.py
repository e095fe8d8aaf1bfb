"""The lines that an existing Tiltfile lacks, and the manifests that must move into the overlay."""

import os
from collections.abc import Sequence

from seal.engine.errors import SealError
from seal.engine.manifests.objects import Object
from seal.engine.project import Project
from seal.engine.setup import application, scaffold
from seal.engine.setup.suggestions import Draft, Suggestion, operand, with_lines
from seal.engine.setup.survey import deployed_by, survey
from seal.engine.tilt.tiltfiles import EXTENSION, TILTFILE, Call, Tiltfiles, calls_in, deployed_paths
from seal.engine.tree.model import read_tree

SELECT, REGISTER = "select_k8s_overlay", "register_outcome_runner"


def suggest_wiring(draft: Draft, project: Project, tiltfiles: Tiltfiles) -> None:
    if tiltfiles.fault or not tiltfiles.files:
        return
    overlay = application.development_overlay(project, deployed_by(tiltfiles))
    moves = _moves(project, tiltfiles, overlay) if overlay else {}
    for source, target in moves.items():
        why = f"kustomize reads no file outside an overlay, so {source} has to move into it."
        draft.run(f"move:{source}", "manifests", why, "mv", operand(source), operand(target))
    lacking = [name for name in (SELECT, REGISTER) if not tiltfiles.named(name)]
    if REGISTER in lacking and not _runs_in_cluster(project):
        lacking.remove(REGISTER)
    _load(draft, tiltfiles, lacking)
    if overlay:
        _deploy_overlay(draft, project, tiltfiles, overlay, moves)
    elif SELECT in lacking:
        home = project.relative(project.k8s_dir / application.DEFAULT_OVERLAY)
        why = (
            f"Seal checks and deploys a kustomize overlay. Put the manifests under {home}/, listed in its "
            f"kustomization.yaml (`helm template` renders a chart), and call {SELECT}() in place of k8s_yaml()."
        )
        draft.add(Suggestion("tiltfile:overlay", "tiltfile", why, path=TILTFILE))
    if REGISTER in lacking:
        _register(draft, tiltfiles, _objects(project, overlay, moves) if overlay else [])
    if "." in tiltfiles.images().values():
        _keep_out_of_images(draft, project)


def _moves(project: Project, tiltfiles: Tiltfiles, overlay: str) -> dict[str, str]:
    """Each file that the overlay lists and does not hold, by where it is now."""
    listed = application.listed_resources(project, project.k8s_dir / overlay)
    absent = [path for path in listed if not os.path.lexists(project.root / path)]
    sources = (deployed_by(tiltfiles) or survey(project).manifests_for_development) if absent else []
    by_name = {os.path.basename(path): path for path in sources if (project.root / path).is_file()}
    return {by_name[name]: path for path in absent if (name := os.path.basename(path)) in by_name}


def _objects(project: Project, overlay: str, moves: dict[str, str]) -> list[Object]:
    if not moves:
        return application.built_objects(project, overlay) or []
    paths = [*moves, *application.listed_resources(project, project.k8s_dir / overlay)]
    return [obj for path in paths for obj in application.read_manifest(project.root / path)]


def _runs_in_cluster(project: Project) -> bool:
    try:
        return any(runner.in_cluster for runner in read_tree(project).config.runner)
    except SealError:
        return False


def _load(draft: Draft, tiltfiles: Tiltfiles, needed: Sequence[str]) -> None:
    own = [call for call in tiltfiles.calls if call.file == TILTFILE]
    loads = [call for call in own if call.name == "load" and call.word(0, "") == EXTENSION]
    loaded = {call.word(index, "") for call in loads for index in range(1, len(call.node.args))}
    names = [name for name in needed if name not in loaded]
    parsing = next((call.lines[0] for call in own if call.name == "config.parse"), None)
    registered = [call for call in tiltfiles.named("v1alpha1.extension") if call.word(0, "name") == "seal"]
    text = draft.text(TILTFILE)
    if not registered:
        # The extension runs `local`, which Tilt refuses until the context is allowed.
        allowing = (call for call in own if call.name == "allow_k8s_contexts")
        before = min(filter(None, (parsing, loads[0].lines[0] if loads else None)), default=None)
        after = [sum(call.lines) for call in allowing if not before or call.lines[0] < before]
        line = max(after, default=2 if text.startswith(("#!", "# -*-")) else 1)
        lines = scaffold.REGISTRATION + (scaffold.load_line(names) if names else "") + "\n"
        why = "The Tiltfile does not load ext://seal. It must, before any config.parse()."
        draft.edit("tiltfile:extension", "tiltfile", why, TILTFILE, with_lines(text, line, 0, lines))
        return
    if names:
        line = max(sum(call.lines) for call in (*loads, *registered) if call.file == TILTFILE or not loads)
        why = f"The Tiltfile does not load {' or '.join(names)}."
        draft.edit(
            "tiltfile:load", "tiltfile", why, TILTFILE, with_lines(text, line, 0, scaffold.load_line(names))
        )
    if parsing and loads and loads[0].lines[0] > parsing:
        why = (
            f"config.parse() on line {parsing} would refuse Seal's flags, which ext://seal defines as it loads. "
            f"Move the load on line {loads[0].lines[0]}, and the two lines that register it, above that."
        )
        draft.add(Suggestion("tiltfile:load-order", "tiltfile", why, path=TILTFILE))


def _deploy_overlay(
    draft: Draft, project: Project, tiltfiles: Tiltfiles, overlay: str, moves: dict[str, str]
) -> None:
    home = project.relative(project.k8s_dir / overlay)
    listed = application.listed_resources(project, project.k8s_dir / overlay)
    held = {
        home,
        *listed,
        *(p for d in listed for p in application.listed_resources(project, project.root / d)),
    }

    def is_held(call: Call) -> bool:
        paths = deployed_paths(call) or []
        moved = [path for path in paths if path in moves or not os.path.lexists(project.root / path)]
        inside = ((f"{home}/{os.path.basename(p)}" if p in moved else p) in held for p in paths)
        return call.name == "k8s_yaml" and call.stands_alone and bool(paths) and all(inside)

    select = "" if tiltfiles.named(SELECT) else scaffold.select_line(overlay)
    selecting = f"Seal checks and fills the overlay {home}, so that is what the Tiltfile must deploy."
    for file in tiltfiles.files:
        while call := next(filter(is_held, calls_in(draft.text(file), file)), None):
            paths = ",".join(deployed_paths(call) or [])
            if select and file == TILTFILE:
                id, why, new, select = "tiltfile:overlay", selecting, select, ""
            else:
                id, why, new = f"tiltfile:twice:{paths}", f"The overlay deploys {paths} already.", ""
            draft.edit(id, "tiltfile", why, file, with_lines(draft.text(file), *call.lines, new))
    others = [call for call in tiltfiles.named("k8s_yaml") if not is_held(call)]
    if select and not others:
        draft.append("tiltfile:overlay", "tiltfile", selecting, TILTFILE, select)
    elif select:
        why = (
            f"{selecting} Take out each k8s_yaml() whose objects it holds: the first is in {others[0].file}."
        )
        where = f"Add to {TILTFILE}"
        draft.add(Suggestion("tiltfile:overlay", "tiltfile", why, config=select, path=TILTFILE, place=where))


def _register(draft: Draft, tiltfiles: Tiltfiles, objects: list[Object]) -> None:
    why = "Tests run in the cluster, and need the address at which they reach the application."
    if door := application.front_door(objects, tiltfiles.images()):
        renames = any(call.argument(1, "new_name") for call in tiltfiles.named("k8s_resource"))
        named = not renames and not tiltfiles.named("workload_to_resource_function")
        line = scaffold.register_line(door.url, door.workload if named else None)
        draft.append("tiltfile:runner", "tiltfile", why, TILTFILE, line)
    else:
        why += " Add a Service for it to the overlay, and name that here."
        line, where = scaffold.register_line("http://SERVICE:PORT", None), f"Add at the end of {TILTFILE}"
        draft.add(Suggestion("tiltfile:runner", "tiltfile", why, config=line, path=TILTFILE, place=where))


def _keep_out_of_images(draft: Draft, project: Project) -> None:
    ignored = {line.strip().removeprefix("**").strip("/") for line in draft.text(".dockerignore").split("\n")}
    paths = [p for p in scaffold.not_for_images(project) if not ignored & {p, p.partition("/")[0], "*"}]
    if paths:
        why = "An image is built from the project root, so it would hold the tests and their results."
        draft.append("dockerignore", "project", why, ".dockerignore", "".join(f"{path}\n" for path in paths))
