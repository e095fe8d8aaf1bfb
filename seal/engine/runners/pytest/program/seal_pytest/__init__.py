"""The pytest side of a runner. It runs on the image's Python, which may be older than Seal's."""
