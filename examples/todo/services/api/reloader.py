"""Development only: serve src/, and start again when it changes, as most frameworks' dev servers do.

With --settled it returns once the files on disk are the ones being served.
"""

import hashlib
import signal
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

SOURCE = Path(__file__).with_name("src")
SERVING = Path("/tmp/serving")


def version() -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(SOURCE.glob("*.py")))).hexdigest()


def serve() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    while True:
        started = version()
        server = subprocess.Popen([sys.executable, SOURCE / "server.py"])
        SERVING.write_text(started)
        while version() == started:
            time.sleep(0.5)
        server.kill()
        server.wait()


def settle() -> None:
    deadline = time.monotonic() + 10
    while time.monotonic() < deadline:
        try:
            if SERVING.read_text() == version():
                urllib.request.urlopen("http://127.0.0.1:8000/api/health", timeout=2).close()
                return
        except OSError:
            pass
        time.sleep(0.05)
    sys.exit("The new code did not start serving; the server's log says why.")


if __name__ == "__main__":
    settle() if "--settled" in sys.argv else serve()
