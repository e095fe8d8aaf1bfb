"""Where `ext://seal` is."""

import os


def extension_url() -> str:
    """The `file://` URL of the extension that came with this CLI. Tilt takes the path as it is, unquoted."""
    package = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    installed = os.path.join(package, "tilt_ext")
    # In a checkout the extension lies beside the package; the wheel moves it inside.
    beside = os.path.join(os.path.dirname(package), "tilt_ext")
    return f"file://{installed if os.path.isdir(installed) else beside}"
