"""The shop, and the edits that make its fix loop. The verdicts are left to its tests."""

import contextlib
import os
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from seal.common import process
from seal.common.errors import SealError
from seal.engine.project import Project, find_project

ROUND = ("run", "--all")
_PRICING = "shop/pricing.py"


@dataclass(frozen=True, slots=True)
class Step:
    """What is said before a round, and the replacements in the pricing that it tests."""

    words: str
    edits: tuple[tuple[str, str], ...] = ()

    def apply(self, project: Project) -> None:
        path = project.root / _PRICING
        text = path.read_text(encoding="utf-8")
        for old, new in self.edits:
            if old not in text:
                message = f"{_PRICING} was edited, so the demo cannot make its own edit."
                raise SealError("usage", message, "Carry on by hand with `seal outcomes run --all`.")
            text = text.replace(old, new)
        path.write_text(text, encoding="utf-8")


_STRICT = """    if coupon not in COUPONS:
        raise Refused(f"no such coupon: {coupon}")
    return amount * COUPONS[coupon] // 100
"""
_LENIENT = "    return amount * COUPONS.get(coupon.upper(), 0) // 100\n"
_RIGHT = _STRICT.replace("coupon not", "coupon.upper() not").replace("[coupon]", "[coupon.upper()]")
_QUANTITIES = ("PRICES[name] for name in cart", "PRICES[name] * quantity for name, quantity in cart.items()")

STEPS = (
    Step("Round 1: a small shop with two bugs in its pricing. Which promises do they break?"),
    Step(
        "Round 2: a quick fix for both bugs. Does every other promise still hold?",
        (_QUANTITIES, (_STRICT, _LENIENT)),
    ),
    Step(
        "Round 3: the quick fix let any coupon through. This one refuses unknown codes.",
        ((_LENIENT, _RIGHT),),
    ),
)


def write_shop(directory: Path) -> Project:
    """Write the shop into a new or empty `directory`, as a git repository if there is git."""
    _refuse_unfit(directory)
    parts = re.split(r"(?m)^=== (.+)\n", Path(__file__).with_name("shop.txt").read_text(encoding="utf-8"))
    for name, text in zip(parts[1::2], parts[2::2], strict=True):
        path = directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        if text.startswith("#!"):
            path.chmod(0o755)
    if shutil.which("git"):
        identity = ["-c", "user.name=seal demo", "-c", "user.email=demo@example.com"]
        alone = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        for words in (["init", "--initial-branch=main"], ["add", "--all"], ["commit", "-m", "Open the shop"]):
            process.run(["git", *identity, *words], cwd=directory, env=alone)
    return find_project(start=directory)


def isolate() -> None:
    """Drop the settings that are meant for another project, and make sure that the runner finds a Python."""
    for name in [name for name in os.environ if name.startswith(("SEAL_", "GIT_"))]:
        del os.environ[name]
    os.environ["PATH"] = os.pathsep.join(
        [os.path.dirname(sys.executable), os.environ.get("PATH", os.defpath)]
    )


def _refuse_unfit(directory: Path) -> None:
    fix = "Name a new directory, or none: `seal demo` then uses a temporary one."
    if directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
        raise SealError("usage", f"{directory} is not an empty directory.", fix)
    around = None
    with contextlib.suppress(SealError):
        around = find_project(start=directory, needs_tilt=True)
    if around:
        raise SealError(
            "usage", f"{directory} is inside {around.root}, whose promises would run instead.", fix
        )
