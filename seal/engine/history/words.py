"""The words that JSON documents are declared with. Every command loads those, so this imports nothing."""

from typing import Literal

Cause = Literal["application", "test", "neither"]
"""What changed when a verdict flipped."""
Stop = Literal["cycle", "iterations", "minutes"]
"""Why a loop should stop."""
