"""The `tap` runner."""
