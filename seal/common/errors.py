"""The two ways Seal says that something is wrong: an error stops a command, a finding is one of a list."""

from dataclasses import dataclass
from typing import Literal

ErrorKind = Literal["usage", "config", "environment"]
Rule = Literal["readiness", "credentials", "pod-env", "outcome-tree", "codeowners"]


class SealError(Exception):
    """An expected failure. It is shown as its cause and its fix, never as a traceback."""

    def __init__(self, kind: ErrorKind, message: str, fix: str) -> None:
        super().__init__(message)
        self.kind = kind
        self.message = message
        self.fix = fix


@dataclass(frozen=True, slots=True)
class Finding:
    """One fault in a project's files. `code` is stable; `path` is relative to the project root."""

    rule: Rule
    code: str
    message: str
    path: str
    line: int | None
    fix: str

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path


class FindingsError(SealError):
    """Findings that stop a command, such as those of a config file it cannot do without."""

    def __init__(self, findings: list[Finding]) -> None:
        message = "\n".join(f"{finding.place}: {finding.message}" for finding in findings)
        super().__init__("config", message, " ".join(dict.fromkeys(finding.fix for finding in findings)))
        self.findings = findings
