"""Input past each limit of docs/limits.md is refused by name, within a cap on memory and processor time."""

import io
import os
import tarfile

import pytest

from seal.common.errors import SealError
from seal.common.text import MAX_TEXT_BYTES, read_text
from seal.engine.results.directory import ResultsDirectory
from seal.engine.runners.interface import MAX_FILE_BYTES, Remark
from seal.engine.runners.pod import archives as pod_archives
from seal.engine.tree.model import MAX_DEPTH
from tests.faults import capped

CHECK, READ = ("check",), ("outcomes", "run")
OUTCOME, RESULTS = "outcomes/g/e/it", "tests-results/outcomes"
WRITTEN_BY_PEOPLE = [
    f"{OUTCOME}/prompt.md",
    f"{OUTCOME}/quarantine.md",
    "outcomes/g/.env",
    "outcomes/seal-test-config.json",
    "seal-credentials-config.json",
]


def huge(path):
    with path.open("wb") as file:
        file.truncate(4 << 30)


def nested(path):
    path.write_text("[" * 60_000)


def put(checkout, name, make):
    path = checkout.root / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    make(path)


def within_caps(checkout, *command):
    ran = checkout.spawn(*command, timeout=60, preexec_fn=capped(AS=1 << 30, CPU=20))
    assert "Traceback" not in ran.err
    return ran


@pytest.fixture
def project(checkout):
    return checkout.promises({"g/e/it": "true"}).write({"CODEOWNERS": "* @qa"})


@pytest.mark.parametrize(("make", "said"), [(huge, "larger than 4 MiB"), (os.mkfifo, "a pipe or a device")])
def test_files_that_people_write(project, make, said):
    for name in WRITTEN_BY_PEOPLE:
        put(project, name, make)
    findings = within_caps(project, *CHECK, "--json").json["findings"]
    assert {finding["path"] for finding in findings} >= set(WRITTEN_BY_PEOPLE)
    assert any(said in finding["message"] for finding in findings)


def test_text_of_exactly_the_limit_is_read_and_a_byte_more_is_not(tmp_path):
    (path := tmp_path / "file").write_text("a" * MAX_TEXT_BYTES)
    assert len(read_text(path)) == MAX_TEXT_BYTES
    path.write_text("a" * (MAX_TEXT_BYTES + 1))
    with pytest.raises(SealError, match="larger than 4 MiB"):
        read_text(path)


@pytest.mark.parametrize(
    ("name", "make", "command", "said"),
    [
        ("CODEOWNERS", huge, CHECK, "not under 3 MB"),
        ("outcomes/seal-test-config.json", nested, CHECK, "not valid JSON"),
        (f"{OUTCOME}/{'d/' * (MAX_DEPTH + 1)}file", nested, READ, "nested over 32 deep"),
        (f"{OUTCOME}/data", lambda path: path.symlink_to("/dev/zero"), READ, "changed since it ran"),
        (f"{RESULTS}/run.json", huge, READ, "run.json is damaged"),
        (f"{RESULTS}/run.json", nested, READ, "run.json is damaged"),
        (f"{RESULTS}/run.json", os.mkfifo, READ, "run.json: Is a pipe"),
        (f"{RESULTS}/g/e/it/stamp.json", huge, READ, "stamp is damaged"),
        (f"{RESULTS}/g/e/it/stamp.json", nested, READ, "stamp is damaged"),
        (f"{RESULTS}/g/e/it/stamp.json", os.mkdir, READ, "stamp is damaged"),
        (f"{RESULTS}/g/e/it/passed", huge, READ, "not what the run left"),
        (f"{RESULTS}/g/e/it/passed", lambda path: path.write_text(f"1{' ' * 99}0"), READ, "not what the run"),
    ],
)
def test_one_file_past_its_limit(project, name, make, command, said):
    assert project.seal(*READ, "--all").code == 0
    put(project, name, make)
    ran = within_caps(project, *command)
    assert ran.code == 1 and said in ran.out + ran.err


def test_a_huge_list_of_an_applications_files_leaves_a_pass_stale(project):
    project.seal(*READ, "--all")
    [listing] = (project.root / RESULTS / "applications.d").iterdir()
    huge(listing)
    assert "PASS (stale)" in within_caps(project.write({"app.py": "edited"}), *READ).out


def test_a_runner_that_prints_more_than_the_memory_there_is(project):
    project.write({"outcomes/g/run": "#!/bin/sh\nhead -c 300000000 /dev/zero; echo; echo ok e/it\n"})
    assert project.spawn(*READ, "--all", preexec_fn=capped(AS=256 << 20)).code == 0
    assert "line over 64 KiB dropped" in (project.root / RESULTS / "g/e/it/log.txt").read_text()


@pytest.mark.parametrize(
    "name",
    ["x" * 300, "d/" * MAX_DEPTH + "f", "a\0b", "file/below", "folder", "PASSED", ".stamp.json.partial/f"],
)
def test_evidence_whose_name_cannot_be_kept_is_left_out_and_stops_nothing(tmp_path, name):
    results = ResultsDirectory(tmp_path)
    assert all(results.save_evidence("g/e/it", kept, b"1") for kept in ("file", "folder/file"))
    assert not results.save_evidence("g/e/it", name, b"1")


def test_an_archive_with_a_file_too_large_or_too_many(monkeypatch):
    def remarks(*sizes):
        headers = [tarfile.TarInfo(f"e/it/{index}") for index in range(len(sizes))]
        for header, size in zip(headers, sizes, strict=True):
            header.size = size
        stream = io.BytesIO(b"".join(header.tobuf() for header in headers))
        return " ".join(m.text for m in pod_archives.unpack_results(stream, ["e/it"]) if type(m) is Remark)

    assert "64 MiB at most" in remarks(MAX_FILE_BYTES + 1)
    monkeypatch.setattr(pod_archives, "MAX_FILES", 3)
    assert "over 3 files" in remarks(0, 0, 0, 0, 0)


def test_a_codeowners_line_past_the_limit_owns_nothing(checkout):
    checkout.promises({"g/e/it": "true"}).write(
        {".github/CODEOWNERS": f"* @example/owners\n{'**/' * 20_000}x\n"}
    )
    assert [finding["code"] for finding in checkout.seal("check", "--json").json["findings"]] == [
        "codeowners-unusable"
    ]
