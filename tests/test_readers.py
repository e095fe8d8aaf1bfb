"""Seal's own readers on generated input: each gives a right answer or a refusal, and nothing else."""

import contextlib
import io
import json
import os
import tarfile
import tempfile
from pathlib import Path

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from seal.common.config_file import line_of
from seal.common.errors import SealError
from seal.common.text import printable
from seal.engine.credentials.env_file import parse_dotenv
from seal.engine.git.codeowners import CodeOwners
from seal.engine.git.codeowners_syntax import github_rules, gitlab_rules
from seal.engine.manifests.objects import dump_objects, parse_objects
from seal.engine.results.directory import ResultsDirectory
from seal.engine.results.junit import read_reports
from seal.engine.runners.interface import Evidence
from seal.engine.runners.pod.archives import unpack_results
from seal.engine.runners.tap.reader import TapReader
from seal.engine.tree.model import headline_of
from seal.engine.verdicts import Verdict
from tests.faults import TIMES

seeded = settings(
    derandomize=True, database=None, deadline=None, max_examples=20 * TIMES, suppress_health_check=HealthCheck
)


def made_of(*pieces, most=24):
    """Text of a format's own pieces, which gets further into its reader than arbitrary text does."""
    odd = ("\n", " ", "\t", "\\", "é", "\0", "\u2028", "\x1b", "²")
    return st.lists(st.sampled_from([*pieces, *pieces, *odd]), max_size=most).map("".join)


def values_of(scalars, keys):
    return st.recursive(
        scalars,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
        max_leaves=8,
    )


JSON_TEXT = made_of('"', ":", ",", "{", "}", "[", "]", "a", most=4)
TAP = made_of(
    *("\nok", "\nnot ok", "\n    ok", "\n    not ok", " 1", " - ", "e/a", " # SKIP", "#", "\n# Subtest"),
    *("\n  ---", "\n  ...", "\n  message: ", "|", "\n    1..1", "\nBail out!"),
)


@seeded
@given(TAP, TAP)
def test_tap_never_loses_a_failure_among_other_lines(before, after):
    reader = TapReader()
    points = [reader.feed(line) for line in printable(before).split("\n")]
    bailed = reader.bailed is not None
    points += [reader.feed(line) for line in printable(f"not ok - e/mine\n{after}").split("\n")]
    mine = [point.verdict for point in points if point and point.name == "e/mine"]
    assert mine == ([] if bailed else [Verdict.FAIL])


@seeded
@given(
    st.sampled_from([github_rules, gitlab_rules]),
    made_of("/", "*", "**", "?", "[", "]", "^", "!", "#", "-", "a", "z", " @qa", " a@b.c", "\n/a/", "\n[S]"),
)
def test_codeowners_gives_only_owners_that_the_file_names(read, text):
    owners = CodeOwners(Path(), "GitHub", "CODEOWNERS", tuple(read(text)))
    assert all(owner in text for path in ("a", "a/z", "z/a/é") for owner in owners.ownership(path).owners)
    assert not any(owners.ownership(path).owners for path, _ in owners.unowned_additions("a"))


@seeded
@given(values_of(st.none() | st.integers() | JSON_TEXT, JSON_TEXT), st.data())
def test_a_config_fields_line_is_found_whatever_surrounds_it(value, data):
    document = holder = {"top": value}
    location = ["top"]
    while isinstance(inner := holder[location[-1]], dict | list) and inner:
        holder = inner
        location.append(
            data.draw(st.sampled_from(list(inner if isinstance(inner, dict) else range(len(inner)))))
        )
    holder[location[-1]] = "SOUGHT"
    text = json.dumps(document, indent=1, ensure_ascii=False)
    assert "SOUGHT" in text.split("\n")[line_of(text, tuple(location)) - 1]


def test_any_field_of_a_stamp_or_run_file_may_hold_anything(checkout):
    checkout.promises({"g/e/it": "false"}).seal("outcomes", "run", "--all")
    files = {path: path.read_text() for path in sorted((checkout.root / "tests-results").rglob("*.json"))}
    places = [(path, field) for path, text in files.items() for field in json.loads(text)]
    odd = [None, True, -1, 1e300, float("nan"), 10**400, "", "\0", "\ud800", "../..", "PASS", "no test yet"]
    commands = [("run",), ("merge", "tests-results"), ("explain", "g/e/it"), ("report", "--format", "junit")]

    @seeded
    @given(st.sampled_from(places), st.sampled_from([*odd, [], [1], ["x"], {}]), st.sampled_from(commands))
    def read(place, value, command):
        path, field = place
        path.write_text(json.dumps(json.loads(files[path]) | {field: value}))
        try:
            code = checkout.seal("outcomes", *command).code
        finally:
            path.write_text(files[path])
        assert code == 1 or command[0] in ("explain", "report")

    read()


@seeded
@given(made_of("A", "B", "=", "\nA=", "'", '"', "#", "export ", "${A}", "\r"))
def test_dotenv_keeps_or_reports_what_it_is_given(text):
    text = text.replace("\r", "\n")
    entries, bad_lines = parse_dotenv(f"{text}\nLAST=1\n")
    lines = f"{text}\nLAST=1".split("\n")
    assert all(entry.key.split("\n")[0] in "\n".join(lines[entry.line - 1 :]) for entry in entries)
    assert all(lines[number - 1].strip() for number in bad_lines)
    assert bad_lines or (entries[-1].key.split()[-1], entries[-1].value) == ("LAST", "1")


@seeded
@given(
    made_of(
        *("a", ": ", "\n- ", "\n  ", "{", "}", "[", "]", ",", "&a ", "*a ", "? ", "!!int ", "'", '"', "|"),
        *("\n---\n", "1e9", "\nkind: List", "\nitems: "),
    )
)
def test_manifests_are_objects_or_refused(text):
    with contextlib.suppress(SealError):
        assert all(isinstance(found, dict) for found in parse_objects(text))


YAML_TEXT = made_of("true", "null", "~", "1", "e3", "0x", ".", "-", ": ", "#", "=", "'", '"', most=3)


@seeded
@given(values_of(st.none() | st.booleans() | st.integers() | YAML_TEXT, YAML_TEXT))
def test_manifests_read_back_as_they_were_written(value):
    assert json.dumps(parse_objects(dump_objects([{"spec": value}]))) == json.dumps([{"spec": value}])


@seeded
@given(made_of("#", "# ", "##", "word", "C#"))
def test_a_headline_is_one_line_from_the_prompts_opening(prompt):
    headline = headline_of(prompt)
    opening = " ".join(prompt.lstrip().partition("\n")[0].split())
    assert not headline or opening.startswith(f"# {headline}")


@seeded
@given(
    made_of(
        *("<testsuite>", "</testsuite>", '<testcase name="a">', "</testcase>", '<testcase name="b"/>'),
        *("<skipped/>", "<!--", "-->", "&a;", "<a:b/>"),
        most=6,
    )
)
def test_junit_with_a_failure_is_no_pass_whatever_comes_before(text):
    with tempfile.TemporaryDirectory() as directory:
        report = Path(directory, "report.xml")
        report.write_text(f'<testsuite>{text}<testcase name="c"><failure/></testcase></testsuite>')
        assert read_reports([report]).verdict != "pass"


@seeded
@given(
    st.lists(
        st.tuples(
            made_of("/", "/..", "/a", "/a", "/passed", "/Stamp.json", "x" * 300, "\udcff", most=5),
            st.sampled_from([tarfile.REGTYPE, tarfile.REGTYPE, tarfile.SYMTYPE, tarfile.DIRTYPE]),
        ),
        max_size=5,
    ),
    st.none() | st.tuples(st.integers(0, 3000), st.binary(max_size=4), st.booleans()),
)
def test_an_archive_however_damaged_writes_only_evidence_of_its_outcome(members, damage):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, kind in members:
            entry = tarfile.TarInfo(f"e/it/{name}")
            entry.type, entry.linkname, entry.size = kind, "../..", int(kind == tarfile.REGTYPE)
            archive.addfile(entry, io.BytesIO(b"1"))
    data = buffer.getvalue()
    if damage:
        at, noise, cut = damage
        data = data[:at] + noise + (b"" if cut else data[at + len(noise) :])
    with tempfile.TemporaryDirectory() as directory:
        results = ResultsDirectory(Path(directory))
        for message in unpack_results(io.BytesIO(data), ["e/it"]):
            if isinstance(message, Evidence):
                results.save_evidence(f"g/{message.name}", message.path, message.data)
        own = Path(results.location("g/e/it"))
        assert all(own in path.parents or path in (own, *own.parents) for path in Path(directory).rglob("*"))
        assert not {name.lower() for name in (os.listdir(own) if own.exists() else [])} & {
            "passed",
            "stamp.json",
        }
