"""The project's running Tilt session."""
