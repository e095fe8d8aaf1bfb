"""Runs a `pytest` group from a copy of its directory. It needs pytest and nothing of Seal's.

run.py [PYTEST_ARG...] -- EPIC/OUTCOME...      prints the events that runners/events.py reads
run.py --seal-debug EPIC/OUTCOME [PYTEST_ARG...]      shows pytest's own output instead
"""

import os
import runpy
import sys

# An optimised Python leaves out each `assert` that pytest has not rewritten.
if os.environ.pop("PYTHONOPTIMIZE", None) or sys.flags.optimize:
    os.execv(sys.executable, [sys.executable, "-u", *sys.argv])
sys.dont_write_bytecode = True
runpy.run_module("seal_pytest", run_name="__main__")
