"""What the tests of faults, limits and readers share."""

import os
import resource
import subprocess
import time

TIMES = int(os.environ.get("SEAL_TEST_TIMES", "2"))
"""How many random moments to try. Generated inputs grow with it too."""


def capped(**limits):
    """A `preexec_fn` that sets resource limits, such as `AS=1 << 30`."""

    def apply():
        for name, most in limits.items():
            resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (most, most))

    return apply


def processes_with(variable):
    """The processes that have `variable` in their environment, once any that are ending have had a moment."""
    deadline = time.monotonic() + 10
    while True:
        listing = subprocess.run(["ps", "axeww"], capture_output=True, check=True).stdout
        found = [line[:160] for line in listing.splitlines() if variable.encode() in line]
        if not found or time.monotonic() > deadline:
            return found
        time.sleep(0.05)
