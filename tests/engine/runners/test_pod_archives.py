import io
import tarfile

import pytest

from seal.common.errors import SealError
from seal.engine.results.directory import ResultsDirectory
from seal.engine.runners.interface import Evidence, Remark
from seal.engine.runners.pod.archives import pack_job, unpack_results


def archive_of(members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, kind in members.items():
            entry = tarfile.TarInfo(name)
            entry.type, entry.linkname, entry.size = kind, "/etc", 2 * (kind == tarfile.REGTYPE)
            archive.addfile(entry, io.BytesIO(b"hi"))
    return buffer.getvalue()


def test_an_archive_cannot_write_outside_its_outcomes_results(tmp_path):
    file = tarfile.REGTYPE
    members = {
        "./e/a/log.txt": file,
        "./e/a/../../../../escaped": file,
        "/e/a/absolute": file,
        "./e/a/link": tarfile.SYMTYPE,
        "./e/a/hard": tarfile.LNKTYPE,
        "./e/a/device": tarfile.CHRTYPE,
        "./e/a/passed": file,
        "./e/a/stamp.json": file,
        "./e/a/stamp.json/inside": file,
        "./e/a": file,
        "./e/other/passed": file,
    }
    results = ResultsDirectory(tmp_path / "results")
    for evidence in unpack_results(io.BytesIO(archive_of(members)), ["e/a"]):
        results.save_evidence(f"g/{evidence.name}", evidence.path, evidence.data)
    written = [path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*") if not path.is_dir()]
    assert written == ["results/outcomes/g/e/a/log.txt"]


def test_an_archive_that_is_cut_keeps_what_came_before_the_cut():
    whole = archive_of({"e/a/one": tarfile.REGTYPE, "e/a/two": tarfile.REGTYPE})
    first, second = unpack_results(io.BytesIO(whole[:1537]), ["e/a"])
    assert first == Evidence("e/a", "one", b"hi")
    assert isinstance(second, Remark)


def test_variables_travel_outside_the_archive_and_must_have_names_that_a_shell_keeps():
    header, _, archive = pack_job({}, ["run"], {}, {"TOKEN": "s3cret"}).partition(b"\n")
    assert b"s3cret" not in archive
    assert int(header.split()[0]) == len(archive)
    with pytest.raises(SealError, match=r"a\.b"):
        pack_job({}, ["run"], {}, {"a.b": "1"})
