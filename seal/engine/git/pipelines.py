"""What a repository's CI files say. Paths start at its top."""

import contextlib
import glob
import re
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import yaml

from seal.common.errors import SealError
from seal.common.text import read_text

GITLAB_FILE = ".gitlab-ci.yml"
_PIPELINE_FILES = (
    ".github/workflows/*.y*ml",
    "*gitlab-ci.yml",
    ".gitlab/**/*.y*ml",
    ".circleci/*.yml",
    "Jenkinsfile",
)
RUNS_THE_GATE = re.compile(r"(?m)^[^#\n]*\bseal (ci|outcomes (run|merge))\b")
SHARED_WORKFLOW = """\
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH || $CI_COMMIT_TAG
"""
"""Under it, GitLab puts each job that has no rules in merge request pipelines too."""

_INHERITED = ("default", "defaults", "before_script", "env", "variables")
_NAMES_A_MERGE_REQUEST = re.compile(r"""==\s*["']merge_request_event|\$CI_MERGE_REQUEST_""")

Texts = Callable[[str], list[str]]
"""Each version of the file at a path."""


def on_disk(top: Path) -> Texts:
    def texts(path: str) -> list[str]:
        with contextlib.suppress(SealError):
            return [read_text(top / path)]
        return []

    return texts


def pipeline_files(top: Path) -> list[str]:
    found = (str(path.relative_to(top)) for pattern in _PIPELINE_FILES for path in sorted(top.glob(pattern)))
    return list(dict.fromkeys(found))


def is_pipeline_file(path: str) -> bool:
    return any(fnmatchcase(path, pattern.replace("**/", "")) for pattern in _PIPELINE_FILES)


def jobs(text: str, beside: Sequence[str] = ()) -> list[list[str]]:
    """The scalars of each job, with all that it may inherit, from the files `beside` it too.

    A file that is not YAML is one job.
    """
    found = settings(text)
    entries = found["jobs"] if isinstance(found.get("jobs"), dict) else found
    inherited = [
        value
        for file in (found, *map(settings, beside))
        for name, value in file.items()
        if name.startswith(".") or name in _INHERITED
    ]
    return [list(strings([job, *inherited])) for job in entries.values()] or [[text]]


def gitlab_files(top: Path, texts: Texts) -> list[str]:
    """GitLab's file, and those of the repository that it includes."""
    files = [GITLAB_FILE]
    for file in files:
        for include in (each for text in texts(file) for each in _listed(settings(text).get("include"))):
            local = include.get("local") if isinstance(include, dict) else include
            if isinstance(local, str) and "://" not in local and ".." not in local:
                # GitLab's `**.yml` crosses directories.
                pattern = re.sub(r"\*\*(?!/)", "**/*", local.removeprefix("./").lstrip("/"))
                paths = (
                    sorted(glob.glob(pattern, root_dir=top, recursive=True)) if "*" in local else [pattern]
                )
                files += [path for path in paths if path not in files]
    return files


def gitlab_settings(top: Path) -> dict[str, Any]:
    texts = on_disk(top)
    versions = (text for file in reversed(gitlab_files(top, texts)) for text in texts(file))
    return {key: value for text in versions for key, value in settings(text).items()}


def splits_pipelines(pipeline: dict[str, Any]) -> bool:
    """Whether GitLab makes a merge request pipeline, which alone counts, without the jobs that have no rules."""
    workflow = pipeline.get("workflow")
    if isinstance(workflow, dict) and workflow.get("rules"):
        return False
    if any(text.startswith("Workflows/") for text in strings(pipeline.get("include"))):
        return False
    return any(_joins_merge_requests(job) for job in pipeline.values() if isinstance(job, dict))


def settings(text: str) -> dict[str, Any]:
    """A file's top-level keys, with every scalar left as text. Empty if it is not YAML."""
    with contextlib.suppress(yaml.YAMLError, RecursionError):
        documents = (each for each in yaml.load_all(text, yaml.BaseLoader) if isinstance(each, dict))
        return {key: value for document in documents for key, value in document.items()}
    return {}


def strings(value: object) -> Iterator[str]:
    """Every scalar in `value`. What aliases repeat is visited once."""
    waiting, seen = [value], set()
    for item in waiting:
        if isinstance(item, str):
            yield item
        elif isinstance(item, dict | list) and id(item) not in seen:
            seen.add(id(item))
            waiting += item.values() if isinstance(item, dict) else item


def _joins_merge_requests(job: dict[str, Any]) -> bool:
    for rule in _listed(job.get("rules")):
        if isinstance(rule, dict) and ("if" not in rule or _NAMES_A_MERGE_REQUEST.search(str(rule["if"]))):
            if rule.get("when") != "never":
                return True
            if not rule.keys() & {"changes", "exists"} and "&&" not in rule.get("if", ""):
                return False
    return "merge_requests" in strings(job.get("only"))


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]
