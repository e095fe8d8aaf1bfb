"""Writing runs straight into a project's record, for histories that would take too long to run."""

from seal.engine.record.store import open_record
from seal.engine.verdicts import Result, Verdict

_VERDICTS = {"P": Verdict.PASS, "F": Verdict.FAIL, "U": Verdict.FAIL, "N": Verdict.NONE}


def add_run(record, marks, *, kind="round", branch="", status="finished", **columns):
    """Record a run of `{slug: mark}`, with the marks of `record.verdict_history`. `columns` override the run's own."""
    results = [
        Result(slug, _VERDICTS[m.upper()], m.islower(), confirmed=False if m == "U" else None, seconds=0.1)
        for slug, m in marks.items()
        if m != " "
    ]
    run = record.start_run(kind, branch, tuple(result.slug for result in results))
    record.save_verdicts(run, results)
    record.end_run(run, status)
    if columns:
        record.update_run(run, **columns)
    return run


def add_rounds(project, strips, **options):
    """Record the rounds that `{slug: "FPF"}` describes, a character a round."""
    with open_record(project, create=True) as record:
        for marks in zip(*strips.values(), strict=True):
            add_run(record, dict(zip(strips, marks, strict=True)), **options)
