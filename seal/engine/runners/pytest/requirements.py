"""The files that a `pytest` group's requirements.txt brings in with `-r` and `-c`."""

import os
import re
from pathlib import Path

from seal.engine.tree.model import text_or_nothing

REQUIREMENTS = "requirements.txt"

_INCLUDE = re.compile(
    r"""^[ \t]*(?:-[rc][ \t]*|--(?:requirement|constraint)(?:=|[ \t]+))(?:"([^"\n]+)"|'([^'\n]+)'|(\S+))""",
    re.MULTILINE,
)


def requirement_files(group_dir: Path) -> list[str]:
    """requirements.txt and all that it includes, as paths from the group. Some may be missing, or outside it."""
    names = [REQUIREMENTS]
    for name in names:
        text = "" if is_outside(name) else text_or_nothing(group_dir / name).replace("\\\n", "")
        for written in map("".join, _INCLUDE.findall(text)):
            included = os.path.normpath(os.path.join(os.path.dirname(name), written))
            if "://" not in written and "\0" not in written and included not in names:
                names.append(included)
    return names


def is_outside(name: str) -> bool:
    return name.startswith(("../", "/"))
