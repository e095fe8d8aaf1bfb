"""The files of the checkout that a command names, itself or through the shell scripts that it starts."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from seal.engine.git.pipelines import Texts

_SHELL = re.compile(r"#![^\n]*\b(?:ba|da|z|k)?sh\b")
_PROGRAM_ENDINGS = (".sh", ".bash", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb")
_RECIPES = {"make": "Makefile", "just": "justfile", "task": "Taskfile.yml", "npm": "package.json"}
_COMMENT = re.compile(r"(?m)^[ \t]*#.*")
# What runs there is the application's code, under a container's paths.
_IN_A_CONTAINER = re.compile(r"\b(?:kubectl|docker)\b[^\n|;&]{0,200}?\bexec\b[^\n<|;&]*")
_COMPUTED_DIRECTORY = re.compile(r"""(?:\$\w+|[)}])["']?/""")
_WORDS = re.compile(r"[\w.@+/-]+"), re.compile(r'"([^"\n]+)"'), re.compile(r"'([^'\n]+)'")
_MODULE = re.compile(r"(?<!\S)-m\s+([\w.]+)")
_LONGEST_PATH = 255


class NamedFiles:
    """Paths start at the repository's top. `homes` are the directories that a command may start in."""

    def __init__(self, top: Path, texts: Texts) -> None:
        self._top, self._texts = top, texts

    def files(self, commands: Iterable[str], homes: Sequence[str]) -> list[str]:
        return self._follow(commands, homes, lambda _: True)

    def scripts(self, commands: Iterable[str], homes: Sequence[str]) -> list[str]:
        """For a command whose other files are the application's."""
        return self._follow(commands, homes, self._is_shell_script)

    def is_program(self, path: str) -> bool:
        return path.endswith(_PROGRAM_ENDINGS) or any(text.startswith("#!") for text in self._texts(path))

    def _is_shell_script(self, path: str) -> bool:
        return path.endswith((".sh", ".bash")) or any(map(_SHELL.match, self._texts(path)))

    def _follow(
        self, commands: Iterable[str], homes: Sequence[str], counts: Callable[[str], bool]
    ) -> list[str]:
        found: list[str] = []
        waiting = [(command, homes) for command in commands]
        for command, directories in waiting:
            for path in _paths(command, directories):
                if (
                    path not in found
                    and (os.path.isfile(self._top / path) or self._texts(path))
                    and counts(path)
                ):
                    found.append(path)
                    if self._is_shell_script(path):
                        waiting += [(text, [*homes, os.path.dirname(path)]) for text in self._texts(path)]
        return found


def _paths(command: str, homes: Sequence[str]) -> Iterator[str]:
    text = _COMPUTED_DIRECTORY.sub(" ", _IN_A_CONTAINER.sub("", _COMMENT.sub("", command)))
    words = [command, *(word for pattern in _WORDS for word in pattern.findall(text))]
    words += [f"{module.replace('.', '/')}.py" for module in _MODULE.findall(text)]
    words += [recipes for program, recipes in _RECIPES.items() if program in words]
    for word in dict.fromkeys(words):
        if word.isprintable() and len(word) <= _LONGEST_PATH:
            paths = (os.path.normpath(os.path.join(home, word)) for home in homes)
            yield from (path for path in paths if not path.startswith(("../", "/")))
