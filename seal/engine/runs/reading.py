"""The suite's verdict read from the results, as `seal outcomes run` gives it when it runs nothing."""

import contextlib
import hashlib
import os
from dataclasses import replace

from seal.common.errors import SealError
from seal.common.scrub import Scrubber
from seal.engine.events import Listener, RunFinished, RunStarted, TestingStarted
from seal.engine.git.fingerprint import take_fingerprint
from seal.engine.project import Project
from seal.engine.record.lock import holding
from seal.engine.record.recorder import recording
from seal.engine.record.store import open_record
from seal.engine.results.overlap import refuse_overlap
from seal.engine.results.reading import read_results
from seal.engine.tree.digest import Digests
from seal.engine.tree.model import Tree, read_tree
from seal.engine.verdicts import PASSED_FILE, Report, Verdict


def read_suite(project: Project, listener: Listener) -> tuple[Tree, Report, bool]:
    """The tree, its verdict, and whether reading it added a round: unstamped results do, the first time."""
    refuse_overlap(project)
    tree = read_tree(project)
    report = read_results(tree)
    if all(result.stamped for result in report.results):
        return tree, report, False
    identity = _identify_unstamped(report)
    with holding(project, listener):
        with open_record(project) as record:
            if record.has_round_from(identity):
                return tree, report, False
        slugs = tuple(result.slug for result in report.results if result.verdict is not Verdict.UNTRANSLATED)
        with recording(project, RunStarted("round", slugs, identity), listener) as emit:
            _replay(tree, report, emit)
    return tree, report, True


def _replay(tree: Tree, report: Report, emit: Listener) -> None:
    """Unstamped results do not say which code and tests gave them, so the record takes those on disk."""
    application = None
    # The reading stands even if git or the config is broken.
    with contextlib.suppress(SealError, OSError):
        fingerprint = take_fingerprint(tree.project)
        emit(TestingStarted(fingerprint, Scrubber(())))
        digests = Digests(tree)
        results = [replace(r, test=r.test or digests.of(tree.outcomes[r.slug])) for r in report.results]
        report, application = replace(report, results=results), fingerprint.digest
    emit(RunFinished(report, application))


def _identify_unstamped(report: Report) -> str:
    """The same results written again are another round, so their times count too."""
    digest = hashlib.sha256()
    for result in report.results:
        if not result.stamped:
            facts = os.stat(f"{result.location}/{PASSED_FILE}")
            digest.update(os.fsencode(f"{result.slug} {result.verdict} {facts.st_mtime_ns}\0"))
    return digest.hexdigest()[:32]
