"""What the name of a file that git does not track says of it. Paths are relative, as git prints them."""

import re

TOOL_DIRECTORY = re.compile(
    rb"""(?:^|/)(?:
        node_modules | \.?venv | __pycache__ | \.[^/]*cache | [^/]+\.egg-info | \.git | \.workspace | \.idea
        | \.(?:vscode|next|nuxt|svelte-kit|turbo|vite|angular|gradle|tox|nox|terraform|hypothesis|nyc_output)
        | htmlcov | tests?-results | (?:playwright|blob|lcov)-report
        | (?:build|out|target)/(?:[\w-]*reports?|site|coverage|tests?-results)
        # People give these names to directories of their own, too.
        | (?P<built>dist|build|out|target|obj) | (?P<scratch>te?mp|logs?|coverage)
    )(?=/)""",
    re.VERBOSE,
)

_DATA = rb"""
    txt | md | json | jsonl | ndjson | xml | html | csv | tsv | patch | diff | har | pdf | sarif | prof | dump
    | png | jpe?g | gif | svg | webm | mp4 | zip | gz | tgz | tar | bin | dat
"""
_LEAVING = re.compile(
    rb"""(?:^|/)(?:
        # Logs, a program's state, compiled files and copies.
        [^/]*\.(?:log(?:\.\d+)?|out|err|tap|pid|sock|te?mp|db|sqlite3?|py[co]|o|class|tsbuildinfo|bak|orig|rej)
        | [^/]*-(?:journal|wal|shm) | \.coverage[^/]* | \.[a-z]*cache | \.DS_Store | Thumbs\.db
        # What editors and `sed -i` write on the way to saving.
        | [^/]*~ | \.[^/]*\.(?:sw[a-px]|kate-swp) | \.\#[^/]* | \#[^/]*\# | 4913 | [^/]*___jb_\w+ | sed\w{6}
        | \.?tmp[^/.]* | tmp\.\w{10} | [^/]*\.tmp\.[\d.]+ | \.goutputstream-\w+ | \._[^/]*
        # A command's saved output.
        | (?:out|output|junit)(?:[-_.]?\d+)?\.(?:txt|json|xml|ya?ml)
    )$""",
    re.VERBOSE,
)
_REPORT = re.compile(rb"(?:^|/)(?:[^/.]+|[^/]*\.(?:%b))$" % _DATA, re.VERBOSE)
_NAMED_AS_OUTPUT = re.compile(
    rb"""(?ix)(?:^|[/_.-])(?:
        out|output|std(?:out|err)|logs?|reports?|results?|passed|coverage|lcov|junit|(?:screen)?shots?|traces?
    )(?:[_.-][^/]*|\d*)$ | (?:^|/)(?:reports|results|artifacts|(?:screen)?shots|traces|videos)/"""
)
_SETTINGS = re.compile(
    rb"""(?:^|/)(?:
        [A-Z][a-z]+file | [A-Z][A-Z_]+ | [^/]*(?:config|settings)[^/]*\.\w+
        | (?:package|composer|requirements|constraints|values|schema|index|pom|CMakeLists)\b[^/]*\.\w+
    )$""",
    re.VERBOSE,
)
_CODE = re.compile(
    rb"""\.(?:
        pyi? | [cm]?[jt]sx? | vue | svelte | astro | go | rs | rb | erb | php | java | kts? | scala | groovy | swift
        | c | cc | cpp | h | hpp | cs | fs | exs? | erl | hs | ml | clj | lua | pl | r | jl | dart | zig | (?:ba|z)?sh
        | sql | proto | graphql | prisma | html? | s?css | less | j2 | tmpl | tpl | star | tf | ya?ml | toml | ini
        | cfg | conf | properties | env
    )$""",
    re.VERBOSE,
)


def is_leaving(path: bytes) -> bool:
    """Whether a program left it, wherever it lies."""
    return bool(_LEAVING.search(path))


def could_be_a_report(path: bytes) -> bool:
    """Whether it is the kind of file that `> name` makes. Among source files it may as well be one of them."""
    return bool(_REPORT.search(path)) and not _SETTINGS.search(path)


def is_named_as_output(path: bytes) -> bool:
    """Whether its name says that it is a report, as `coverage.xml` does. It may still be a source."""
    return bool(_NAMED_AS_OUTPUT.search(path)) and not is_code(path.removesuffix(b".html"))


def is_code(path: bytes) -> bool:
    """Whether it is the kind of file that people write, and tests do not."""
    return bool(_CODE.search(path) or _SETTINGS.search(path))
