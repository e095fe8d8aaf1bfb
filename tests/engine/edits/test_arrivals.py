import sys

import pytest

from seal.engine.edits.arrivals import hearing_arrivals


@pytest.mark.parametrize("platform", sorted({sys.platform, "darwin"}))
def test_what_came_and_went_is_heard_of_in_the_directories_asked_for(tmp_path, monkeypatch, platform):
    for name in ("app/src", "app/other", "lib"):
        (tmp_path / name).mkdir(parents=True)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        hearing = hearing_arrivals(tmp_path / "app", {b"", b"src", b"../lib", b"absent"})
    with hearing as arrivals:
        for name in ("app/a", "app/src/b", "app/other/c", "lib/d"):
            (tmp_path / name).touch()
            (tmp_path / name).unlink()
        assert arrivals() == {b"a", b"src/b", b"../lib/d"}
