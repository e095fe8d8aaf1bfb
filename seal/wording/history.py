"""How a promise has done over time: its flips, and its quarantine."""

import time

from seal.engine.history.quarantines import ROUNDS_TO_LIFT, Quarantine
from seal.engine.history.timeline import Flip
from seal.wording.units import span

_CAUSES = {
    "application": "the application changed",
    "test": "the test changed",
    "neither": "neither the application nor the test changed",
}


def cause_of(flip: Flip) -> str:
    return "it passed when run again alone" if flip.on_confirming else _CAUSES[flip.cause]


def age_of(quarantine: Quarantine) -> str:
    return span(time.time() - quarantine.since) + (" or more" if quarantine.may_be_older else "")


def advice_on(quarantine: Quarantine, how_to_lift: str) -> tuple[str, str]:
    """A sentence and its style, which is empty when there is nothing to do yet."""
    if quarantine.ready_to_lift:
        return f"It has held for {quarantine.held_rounds} rounds. {how_to_lift}", "green"
    if quarantine.always_fails:
        return "It always fails. That is not flakiness: the quarantine may be hiding a bug.", "red"
    return f"{quarantine.held_rounds} of the {ROUNDS_TO_LIFT} passes needed to lift it.", ""
