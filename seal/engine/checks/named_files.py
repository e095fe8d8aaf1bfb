"""The files of the checkout that a command names, itself or through the scripts and recipes that it starts."""

import glob
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from seal.engine.checks.recipes import holds_recipes, implied_files, recipes_reached
from seal.engine.git.pipelines import Texts

_SHELL = re.compile(r"#![^\n]*\b(?:ba|da|z|k)?sh\b")
_PROGRAM_ENDINGS = (".sh", ".bash", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb")
_COMMENT = re.compile(r"(?m)^[ \t]*#.*")
# What runs there is the application's code, under a container's paths.
_IN_A_CONTAINER = re.compile(r"\b(?:kubectl|docker)\b[^\n|;&]{0,200}?\bexec\b[^\n<|;&]*")
_COMPUTED_DIRECTORY = re.compile(r"""(?:\$\w+|[)}])["']?/""")
_WORDS = re.compile(r"[\w.@+/*-]+"), re.compile(r'"([^"\n]+)"'), re.compile(r"'([^'\n]+)'")
_MODULE = re.compile(r"(?<!\S)-m\s+([\w.]+)")
_LONGEST_PATH = 255
_MOST_DIRECTORIES = 200


class NamedFiles:
    """Paths start at the repository's top. `homes` are the directories that a command may start in.

    A command may also move to any directory that it names, so each name is looked for in all of those.
    """

    def __init__(self, top: Path, texts: Texts) -> None:
        self._top, self._texts = top, texts

    def files(self, commands: Iterable[str], homes: Sequence[str]) -> list[str]:
        return self.follow(commands, homes)[0]

    def scripts(self, commands: Iterable[str], homes: Sequence[str]) -> list[str]:
        """For a command whose other files are the application's."""
        return self.follow(commands, homes, only_scripts=True)[0]

    def is_program(self, path: str) -> bool:
        return path.endswith(_PROGRAM_ENDINGS) or any(text.startswith("#!") for text in self._texts(path))

    def may_hold_secrets(self, path: str) -> bool:
        return not (self.is_program(path) or holds_recipes(path))

    def follow(
        self, commands: Iterable[str], homes: Sequence[str], *, only_scripts: bool = False
    ) -> tuple[list[str], str]:
        """The files, and all the text that may run."""
        found: dict[str, None] = {}
        waiting = [(tuple(commands), tuple(homes), only_scripts)]
        read: set[tuple[str, str]] = set()
        for lines, starts, narrow in waiting:
            words = list(dict.fromkeys(word for line in lines for word in _words(line)))
            directories = self._directories(words, starts)
            for path in self._files_among(words, directories):
                is_script = self._is_shell_script(path)
                if narrow and not is_script:
                    continue
                found[path] = None
                for text in self._run_of(path, "\n".join(lines), is_script):
                    if (path, text) not in read:
                        read.add((path, text))
                        # What any other program names, it may as well import from the application.
                        is_plain = is_script or holds_recipes(path)
                        places = (*directories, os.path.dirname(path))
                        waiting.append(((text,), places, only_scripts or not is_plain))
        return list(found), "\n".join(_COMMENT.sub("", line) for lines, *_ in waiting for line in lines)

    def _run_of(self, path: str, command: str, is_script: bool) -> list[str]:
        if holds_recipes(path):
            return [recipes_reached(path, text, command) for text in self._texts(path)]
        return self._texts(path) if is_script or self.is_program(path) else []

    def _is_shell_script(self, path: str) -> bool:
        return path.endswith((".sh", ".bash")) or any(map(_SHELL.match, self._texts(path)))

    def _directories(self, words: Sequence[str], homes: Sequence[str]) -> list[str]:
        found = list(dict.fromkeys(map(os.path.normpath, homes)))
        # Twice, since a job may give its directory after the step that moves on from there.
        for word in (*words, *words):
            if word.strip("./") and len(found) < _MOST_DIRECTORIES:
                found += [p for p in _paths(word, found) if p not in found and os.path.isdir(self._top / p)]
        return found

    def _files_among(self, words: Sequence[str], directories: Sequence[str]) -> Iterator[str]:
        for path in dict.fromkeys(path for word in words for path in _paths(word, directories)):
            if "*" in path:
                yield from sorted(glob.glob(path, root_dir=self._top)) if path.endswith(".sh") else ()
            elif os.path.isfile(self._top / path) or self._texts(path):
                yield path


def _words(command: str) -> list[str]:
    text = _COMPUTED_DIRECTORY.sub(" ", _IN_A_CONTAINER.sub("", _COMMENT.sub("", command)))
    words = [command, *(word for pattern in _WORDS for word in pattern.findall(text))]
    # A recipe's line may start with a mark for make.
    words += [word.lstrip("@+-") for word in words]
    for module in _MODULE.findall(text):
        words += [module.replace(".", "/") + ending for ending in (".py", "/__main__.py")]
    return [w for w in (*words, *implied_files(text)) if w.isprintable() and 0 < len(w) <= _LONGEST_PATH]


def _paths(word: str, homes: Sequence[str]) -> list[str]:
    paths = dict.fromkeys(os.path.normpath(os.path.join(home, word)) for home in homes)
    return [path for path in paths if not f"{path}/".startswith(("../", "/"))]
