"""Calling providers: each distinct call once, a provider's first alone, and the rest side by side."""

import contextlib
import selectors
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from seal.common.errors import SealError
from seal.common.text import some
from seal.engine.credentials.attempt import Attempt
from seal.engine.credentials.config import CONFIG_NAME
from seal.engine.credentials.env_file import parse_dotenv
from seal.engine.credentials.forms import BadAnswer, Call
from seal.engine.credentials.references import Reference

_MOST_TO_SCRUB = 256 * 1024
_IN_PASSING_SECONDS = 5


def ask_providers(root: Path, references: Sequence[Reference], known: dict[str, str]) -> None:
    """Add every reference's value to `known`, or raise for the first that has none."""
    calls = _calls(references)
    first: dict[str, Call] = {}
    for call in calls:
        provider = call.provider
        if first.setdefault(provider.scheme, call) is call and not provider.installed(root):
            message = (
                f"{call.references[0].place} needs {provider.title}, and `{provider.cli}` is not installed."
            )
            raise SealError("environment", message, provider.how_to_install)

    batch = _Batch(root, known)
    # These have the terminal to themselves, in case they ask to be unlocked.
    alone = [c for c in calls if c is first[c.provider.scheme] or c.provider.max_parallel == 1]
    for call in alone:
        batch.run([call], may_prompt=True)
    batch.run([call for call in calls if call not in alone], may_prompt=False)


def ask_in_passing(root: Path, references: Sequence[Reference]) -> dict[str, str]:
    """The values that providers give soon and without asking anything. Nothing is an error."""
    known: dict[str, str] = {}
    installed = [call for call in _calls(references) if call.provider.installed(root)]
    with contextlib.suppress(SealError, TimeoutError):
        _Batch(root, known, in_passing_until=time.monotonic() + _IN_PASSING_SECONDS).run(installed, False)
    return known


def _calls(references: Sequence[Reference]) -> list[Call]:
    shared: dict[tuple[str, ...], list[Reference]] = {}
    for reference in references:
        shared.setdefault((reference.provider.scheme, *reference.command), []).append(reference)
    return [Call(group) for group in shared.values()]


class _Batch:
    """It uses no threads, so a signal unwinds through here and ends every process."""

    def __init__(self, root: Path, known: dict[str, str], in_passing_until: float | None = None) -> None:
        self._root = root
        self._deadline = in_passing_until
        self._known = known
        self._attempts: list[Attempt] = []

    def run(self, waiting: list[Call], may_prompt: bool) -> None:
        running: list[Attempt] = []
        with selectors.DefaultSelector() as selector, contextlib.ExitStack() as everything:
            while waiting or running:
                if self._deadline and time.monotonic() > self._deadline:
                    raise TimeoutError
                busy = Counter(attempt.call.provider.scheme for attempt in running)
                for call in list(waiting):
                    if busy[call.provider.scheme] < call.provider.max_parallel:
                        busy[call.provider.scheme] += 1
                        waiting.remove(call)
                        stack = everything.enter_context(contextlib.ExitStack())
                        detached = self._deadline is not None
                        running.append(Attempt(call, self._root, selector, stack, may_prompt, detached))
                        self._attempts.append(running[-1])
                selector.select(0.001 if any(attempt.ending for attempt in running) else 0.05)
                running = [attempt for attempt in running if not self._collect(attempt)]

    def _collect(self, attempt: Attempt) -> bool:
        try:
            if not attempt.finished():
                attempt.show_prompt(self._scrub)
                return False
            self._known.update(attempt.call.values(bytes(attempt.answer)))
        except BadAnswer as bad:
            if self._deadline is None:
                raise self._failure(attempt, bad) from None
        attempt.stack.close()
        return True

    def _scrub(self, data: bytes) -> bytes:
        """Whatever any call has printed may be a value, asked for or not."""
        from seal.common.scrub import Scrubber

        if sum(len(attempt.stdout) for attempt in self._attempts) > _MOST_TO_SCRUB:
            return b"(Its stderr is withheld: there is too much output to mask in it.)\n" if data else b""
        secrets = list(self._known.values())
        for attempt in self._attempts:
            printed = attempt.stdout.decode(errors="replace")
            secrets += [printed, *(entry.value for entry in parse_dotenv(printed)[0])]
            secrets += attempt.call.handed_back(bytes(attempt.answer)).values()
        return Scrubber(secrets).data(data)

    def _failure(self, attempt: Attempt, bad: BadAnswer) -> SealError:
        import shlex

        provider = attempt.call.provider
        references = [bad.reference] if bad.reference else attempt.call.references
        items = some(list(dict.fromkeys(f"`{reference.composed}`" for reference in references)))
        message = f"{references[0].place}: asked for {items}, the provider {provider.title} {bad}."
        said = self._scrub(bytes(attempt.stderr)).decode(errors="replace").strip().splitlines()[-12:]
        message += "".join(f"\n  {line[:500]}" for line in said)
        fix = (
            f"Check that you are signed in and that the store holds it. Seal ran "
            f"`{shlex.join(references[0].command)}` in the project root, as {CONFIG_NAME} says."
        )
        return SealError("environment", message, fix)
