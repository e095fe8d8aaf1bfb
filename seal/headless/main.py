"""The `seal` program: the one place where results and errors become an exit."""

import gc
import signal
import sys
from collections.abc import Callable
from types import FrameType
from typing import NoReturn

from seal.common.signals import INTERRUPTS, Signalled, die_by


def main() -> NoReturn:
    arguments = sys.argv[1:]
    if arguments[:1] == ["mcp"]:
        sys.exit(_run_grader(arguments[1:]))
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # Imports make many objects and no garbage, and looking for it costs a tenth of a short command.
    gc.set_threshold(200_000)
    sys.unraisablehook = _raise_again
    try:
        _on_signals(_unwind)
        code = run_command(arguments)
        sys.stdout.flush()
        _on_signals(signal.SIG_DFL)
    except BrokenPipeError:
        die_by(signal.SIGPIPE)
    except BaseException as error:
        # While a class is being made, Python wraps the signal in an error of its own.
        for cause in (error, error.__cause__):
            if isinstance(cause, Signalled):
                die_by(cause.number)
        raise
    gc.freeze()
    sys.exit(code)


def run_command(arguments: list[str]) -> int:
    """Run one command line and give its exit code. Expected failures are printed here, and nowhere else."""
    if arguments == ["extension-url"]:
        # Every evaluation of a Tiltfile asks this, so it does not wait for Typer to load.
        from seal.engine.tilt.extension import extension_url

        print(extension_url())
        return 0

    from seal.common.errors import SealError
    from seal.headless import output

    try:
        if arguments[:1] == ["_tilt"]:
            from seal.headless.callbacks import answer

            return answer(arguments[1:])
        if arguments == ["tui"]:
            # With nothing to parse, loading Typer would only put off the first frame by a tenth.
            from seal.headless.dashboard import show_dashboard

            return show_dashboard()
        from seal.headless.app import dispatch

        return dispatch(arguments)
    except SealError as error:
        failure = error
    except BrokenPipeError:
        raise
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        fix = "Check the free space and the permissions there, then try again."
        failure = SealError("environment", f"{place}{error.strerror or error}.", fix)
    own = arguments[: arguments.index("--")] if "--" in arguments else arguments
    return output.fail(failure, as_json="--json" in own)


def _run_grader(arguments: list[str]) -> int:
    from importlib.util import find_spec

    if not all(find_spec(module) for module in ("mcp", "jsonschema")):
        from seal import install

        print("seal: `seal mcp` needs the `mcp` extra, which is not installed.", file=sys.stderr)
        print(f"fix: {install.command('mcp')}", file=sys.stderr)
        return 4
    from seal.mcp.cli import main as grade

    return grade(arguments)


def _on_signals(handler: Callable[[int, FrameType | None], None] | signal.Handlers) -> None:
    for number in INTERRUPTS:
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, handler)


def _raise_again(unraisable: "sys.UnraisableHookArgs") -> None:
    """Python drops what is raised inside a finalizer, so a signal that lands in one is raised a moment later."""
    if isinstance(signalled := unraisable.exc_value, Signalled):
        signal.signal(signal.SIGALRM, lambda _, frame: _unwind(signalled.number, frame))
        signal.setitimer(signal.ITIMER_REAL, 0.001)
    else:
        sys.__unraisablehook__(unraisable)


def _unwind(number: int, frame: FrameType | None) -> None:
    raise Signalled(number)
