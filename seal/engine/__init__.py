"""Everything Seal decides. Nothing here prints, and nothing imports a user interface."""
