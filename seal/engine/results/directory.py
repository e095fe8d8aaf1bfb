"""The results directory: its layout, its formats, and writing to it.

outcomes/run.json                        the last run
outcomes/applications.d/<digest>         the files of each application that a stamp names
outcomes/<group>/runner.log              all that the runner printed
outcomes/<slug>/{passed,stamp.json,...}  a verdict and its evidence
outcomes/<slug>.first-run/               the failure that `--confirm` ran again
"""

import contextlib
import dataclasses
import errno
import hashlib
import json
import os
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, get_args

from seal.common.errors import SealError
from seal.common.text import read_bounded
from seal.engine.git.fingerprint import Application
from seal.engine.project import make_untracked
from seal.engine.tree.model import MAX_DEPTH
from seal.engine.verdicts import PASSED_FILE, STAMP_FILE, Result, RunKind, Verdict

FORMAT = 1
FIRST_RUN = ".first-run"
RUNNER_LOG = "runner.log"
_MAX_STAMP_BYTES = 64 * 1024
_MAX_RUN_BYTES = 16 * 1024 * 1024
_MAX_APPLICATION_BYTES = 256 * 1024 * 1024
# In lowercase, since a disk may not tell the cases apart.
_OWN_NAMES = (PASSED_FILE, STAMP_FILE, f".{STAMP_FILE}.partial")
_STAMPED = ("verdict", "reason", "test", "application", "run", "started", "seconds")
"""The fields of a result that its stamp holds: Seal saw this test give this verdict on this application."""
_BAD_NAME = (errno.ENAMETOOLONG, errno.ENOTDIR, errno.EISDIR, errno.EEXIST, errno.EILSEQ)


@dataclass(frozen=True)
class RunFile:
    id: str
    kind: RunKind
    selection: list[str]
    application: str
    started: float
    shard: str | None = None
    finished: float | None = None
    problems: list[str] = dataclasses.field(default_factory=list)
    variant: str = ""

    def __post_init__(self) -> None:
        sound = self.kind in get_args(RunKind) and type(self.selection) is type(self.problems) is list
        shard = "" if self.shard is None else self.shard
        texts = (self.id, self.application, self.variant, shard, *self.selection, *self.problems)
        _require(sound, texts, (self.started, 0 if self.finished is None else self.finished))


def _require(sound: bool, texts: Iterable[object], seconds: Iterable[object]) -> None:
    """These files come from other machines and from editors, so each field is checked."""
    if not (
        sound
        and all(isinstance(text, str) for text in texts)
        and all(isinstance(number, int | float) and abs(number) < 1e10 for number in seconds)
    ):
        raise ValueError("a field of the wrong type")


class ResultsDirectory:
    """The `outcomes` directory under a results directory."""

    def __init__(self, results_dir: Path, inner: str = "outcomes") -> None:
        self.directory = results_dir / inner
        self._applications = self.directory / "applications.d"

    def location(self, slug: str) -> str:
        return f"{self.directory}/{slug}"

    def are_seals(self) -> bool:
        """Whether a run of Seal's wrote here, so that each verdict must have its stamp."""
        return os.path.lexists(self.directory / "run.json") or os.path.lexists(self._applications)

    def run(self) -> RunFile | None:
        """The last run, if there was one. Raises `SealError` if its file cannot be understood."""
        path = self.directory / "run.json"
        try:
            return RunFile(**_fields(read_bounded(path, _MAX_RUN_BYTES), path))
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (ValueError, TypeError):
            fix = "Run the suite again: `seal outcomes run --all`."
            raise SealError("environment", f"{path} is damaged.", fix) from None

    def application(self, digest: str) -> Application | None:
        path = self._applications / os.path.basename(digest)
        try:
            return Application.of(read_bounded(path, _MAX_APPLICATION_BYTES).split(b"\0")[:-1])
        except (OSError, ValueError):
            return None

    def home(self, root: Path) -> bytes:
        """Differs for a copy of these results, and for another checkout than the one at `root`."""
        made = 0
        with contextlib.suppress(OSError):
            made = (self.directory / ".gitignore").stat().st_ctime_ns
        return hashlib.sha256(b"%d %b" % (made, bytes(root))).hexdigest()[:32].encode()

    def last_application(self) -> Application | None:
        """What the last run tested, if that can be told."""
        with contextlib.suppress(SealError, OSError):
            if run := self.run():
                return self.application(run.application)
        return None

    def begin(self, run: RunFile) -> None:
        """Say that a run has started, and only then clear what it is about to run."""
        make_untracked(self.directory)
        self._withdraw_voided_passes(run)
        self.save_run(run)
        for slug in run.selection:
            for location in (self.location(slug), self.location(slug) + FIRST_RUN):
                if os.path.lexists(location):
                    self._clear(location)
        for group in {slug.partition("/")[0] for slug in run.selection}:
            (self.directory / group / RUNNER_LOG).unlink(missing_ok=True)
        if run.kind == "round":
            shutil.rmtree(self._applications, ignore_errors=True)

    def save_run(self, run: RunFile) -> None:
        _replace(self.directory / "run.json", _document(vars(run)))

    def save_application(self, digest: str, application: Application) -> None:
        self._applications.mkdir(exist_ok=True)
        _replace(self._applications / digest, b"\0".join([*application.records(), b""]))

    def save_verdict(self, result: Result) -> None:
        """The stamp goes first, so that a killed run leaves no bare `passed`."""
        directory = Path(self.location(result.slug))
        directory.mkdir(parents=True, exist_ok=True)
        _replace(directory / STAMP_FILE, _document({name: getattr(result, name) for name in _STAMPED}))
        if result.verdict is Verdict.NONE:
            (directory / PASSED_FILE).unlink(missing_ok=True)
        else:
            (directory / PASSED_FILE).write_bytes(b"1\n" if result.verdict is Verdict.PASS else b"0\n")

    def save_evidence(self, place: str, name: str, data: bytes) -> bool:
        """Write a runner's file under an outcome or a group, unless its name leads elsewhere or nowhere."""
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts or "\0" in name:
            return False
        if not 0 < len(path.parts) <= MAX_DEPTH or path.parts[0].casefold() in _OWN_NAMES:
            return False
        target = Path(self.location(place), path)
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("ab" if name == RUNNER_LOG else "wb") as file:
                file.write(data)
        except OSError as error:
            if error.errno in _BAD_NAME:
                return False
            raise
        return True

    def set_aside(self, slug: str) -> None:
        """Keep a failure's results beside those of the run that will confirm it."""
        os.rename(self.location(slug), self.location(slug) + FIRST_RUN)

    def _withdraw_voided_passes(self, following: RunFile) -> None:
        """Only the last run's file says that its passes do not count, and `following` is about to replace it."""
        last = None
        with contextlib.suppress(SealError):
            last = self.run()
        slugs: Iterable[str] = (
            str(path.parent.relative_to(self.directory))
            for path in self.directory.glob(f"*/*/*/{STAMP_FILE}")
        )
        if last is None:
            why = "its run.json is missing or damaged"
        elif last.variant and following.variant and last.variant != following.variant:
            why = f"it deployed with `{last.variant[:300]}`"
        elif last.finished is None or last.problems:
            slugs, why = last.selection, last.problems[0][:300] if last.problems else "it did not finish"
        else:
            return
        reason = f"it passed in a run that does not count: {why}"
        for slug in set(slugs).difference(following.selection):
            with contextlib.suppress(ValueError):
                if (result := read_stamp(self.location(slug), slug)) and result.verdict is Verdict.PASS:
                    self.save_verdict(dataclasses.replace(result, verdict=Verdict.NONE, reason=reason))

    def _clear(self, location: str) -> None:
        if os.path.realpath(location) != str(self.directory.resolve()) + location[len(str(self.directory)) :]:
            message = f"{location} leads through a link, and a run would clear what it points to."
            raise SealError("config", message, f"Remove the link under {self.directory}.")
        # A `passed` that outlived its stamp, in a run killed here, would be read as it stands.
        with contextlib.suppress(OSError):
            os.unlink(f"{location}/{PASSED_FILE}")
        shutil.rmtree(location)


def read_stamp(location: str, slug: str, quarantined: bool = False) -> Result | None:
    """The result that is stamped at `location`. Raises `ValueError` if its stamp is damaged."""
    path = f"{location}/{STAMP_FILE}"
    try:
        fields = _fields(read_bounded(path, _MAX_STAMP_BYTES), path)
        sound = fields.keys() == set(_STAMPED) and fields["verdict"] != Verdict.UNTRANSLATED
        r = Result(slug, Verdict(fields.pop("verdict")), quarantined, location=location, **fields)
        _require(
            sound,
            (r.test, r.application, r.run, "" if r.reason is None else r.reason),
            (r.started, r.seconds),
        )
        return r
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, TypeError, KeyError) as error:
        raise ValueError(path) from error


def read_start(path: str, most: int) -> bytes | None:
    """The first bytes of a file, or None if it cannot be read."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            return os.read(descriptor, most)
        finally:
            os.close(descriptor)
    except OSError:
        return None


def _document(fields: dict[str, Any]) -> bytes:
    return json.dumps({"format": FORMAT, **fields}).encode() + b"\n"


def _fields(data: bytes, path: object) -> dict[str, Any]:
    try:
        fields = json.loads(data.decode())
    except RecursionError:
        raise ValueError(path) from None
    version = fields.pop("format", None) if isinstance(fields, dict) else None
    if not isinstance(version, int):
        raise ValueError(path)
    if version > FORMAT:
        raise SealError("environment", f"{path} was written by a newer Seal.", "Upgrade Seal to read it.")
    return dict(fields)


def _replace(path: Path, data: bytes) -> None:
    partial = path.with_name(f".{path.name}.partial")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise
