import base64
import json

import pytest

from seal.engine.runners import TYPES, events, type_named
from seal.engine.runners.interface import Concluded, Evidence, Remark
from seal.engine.verdicts import Verdict
from tests.engine.runners.test_pytest_program import group

END = {"event": "end", "at": 1, "outcome": "e/a", "seconds": {"it": 0}, "problems": []}


def read(event):
    text = event if isinstance(event, str) else json.dumps(event)
    return list(events.Progress(["e/a"]).feed(b"\x1eseal.%b\n" % text.encode()))


@pytest.mark.parametrize("name", TYPES)
def test_each_type_is_the_folder_of_its_name(name):
    assert type_named(name).name == name


@pytest.mark.parametrize("garbled", [json.dumps(END)[:-9], "[]", {**END, "problems": [{}]}])
def test_a_garbled_event_gives_no_verdict_and_fails_the_run(garbled):
    (remark,) = read(garbled)
    assert remark.fails_the_run


def test_an_end_passes_only_an_outcome_that_was_asked_for_and_ran_a_test():
    assert read(END)[-1].verdict is Verdict.PASS
    assert read({**END, "seconds": {}})[-1].verdict is Verdict.NONE
    assert read({**END, "outcome": "e/other"}) == []


def test_attachments_take_no_other_files_name_and_have_a_limit(monkeypatch):
    monkeypatch.setattr(events, "MAX_FILE_BYTES", 2)
    files = [("passed", b"1"), ("../a b.png", b"a"), ("../a b.png", b"b"), ("big", b"123")]
    messages = read({**END, "attachments": [(name, base64.b64encode(data).decode()) for name, data in files]})
    kept = [message.path for message in messages if isinstance(message, Evidence)]
    assert kept == ["passed-2", "..-a-b.png", "..-a-b-2.png", "log.txt", "junit.xml"]
    assert ["e/a/big was left out" in m.text for m in messages if isinstance(m, Remark)] == [True]
    assert isinstance(messages[-1], Concluded)


def test_a_long_failure_arrives_whole_amid_other_output(tmp_path):
    noisy = """
        import os, subprocess
        def test_it():
            os.write(1, b"x" * 100_000)
            subprocess.Popen("for n in $(seq 20000); do printf 'noise '; done", shell=True)
            raise ValueError("word " * 50_000 + "end")
        """
    quiet = "def test_it(): print('no newline', end='')"
    ran = group(tmp_path, {"e/quiet/test_it.py": quiet, "e/noisy/test_it.py": noisy}).run()
    assert ran.verdicts == {"e/quiet": "1", "e/noisy": "0"}
    assert ran["e/noisy"].reason == f"ValueError: {'word ' * 50_000}end (e/noisy/test_it.py:5)"
    assert ran["e/quiet"].log == "PASSED e/quiet\n\nOutput:\nRUN e/quiet/test_it.py::test_it\nno newline"
