"""The list of promises, with what the record knows of the doubtful ones, as text."""

from collections.abc import Sequence

from seal.common.errors import SealError
from seal.engine.history.quarantines import Quarantine, read_quarantines
from seal.engine.history.timeline import RECENT_RUNS, History, read_unsteady
from seal.engine.tree.model import Outcome, Tree
from seal.headless import output
from seal.headless.history import count_flips
from seal.wording.history import advice_on, age_of


def read_evidence(tree: Tree) -> tuple[list[History], list[Quarantine]]:
    """A record that cannot be read must not cost the listing its promises."""
    try:
        return [h for h in read_unsteady(tree.project) if h.slug in tree.outcomes], read_quarantines(tree)
    except SealError as error:
        output.note(f"Earlier runs are left out. {error.message} {error.fix}")
        return [], []


def show_promises(
    outcomes: Sequence[Outcome], unsteady: Sequence[History], quarantines: Sequence[Quarantine]
) -> None:
    states = [
        ("translated" if o.translated else "no test yet") + (" (quarantined)" if o.quarantined else "")
        for o in outcomes
    ]
    slug_width = max((len(outcome.slug) for outcome in outcomes), default=0)
    state_width = max(map(len, states), default=0)
    lines = [
        f"{outcome.slug:{slug_width}}  {state:{state_width}}  {outcome.headline}".rstrip() + "\n"
        for outcome, state in zip(outcomes, states, strict=True)
    ]
    translated = sum(outcome.translated for outcome in outcomes)
    output.say("".join(lines), "\n" if lines else "", f"{len(outcomes)} outcome(s), {translated} translated.")
    if unsteady:
        output.say("\n", (f"Changed back and forth over the last {RECENT_RUNS} runs:", "bold"))
        for history in unsteady:
            verdicts = ", ".join(seen.result.verdict for seen in history.observations)
            output.say(f"  {history.slug}\n    {verdicts}: {count_flips(history)}")
        output.say("  `seal outcomes history <slug>` has each flip. One with the cause `neither` is flaky.")
    if quarantines:
        output.say("\n", ("Quarantined:", "bold"))
        for quarantine in quarantines:
            _show_quarantine(quarantine)


def _show_quarantine(quarantine: Quarantine) -> None:
    runs = len(quarantine.runs)
    since = f"passed {quarantine.passed} of {runs} run(s) since" if runs else "not run since"
    output.say(
        f"  {quarantine.slug}  for {age_of(quarantine)}; {since}\n    {' '.join(quarantine.reason.split())}"
    )
    advice, style = advice_on(quarantine, f"Lift it: `seal outcomes quarantine {quarantine.slug} --lift`")
    if style:
        output.say((f"    {advice}", style))
