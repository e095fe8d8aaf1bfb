"""Types that the JSON documents use. Every command loads them, so this imports nothing."""

from typing import Literal

Cause = Literal["application", "test", "neither"]
"""What changed when a verdict flipped."""
Stop = Literal["cycle", "iterations", "minutes"]
"""Why a loop should stop."""
