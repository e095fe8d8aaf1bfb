"""The words and glyphs of a review."""

NOTHING_CHANGED = "Nothing in the outcome tree has changed, nor any file that steers the gate,"
LEFT_TO_JUDGE = "Left for you: would the test fail if the promise were broken, and only then?"
CHECK_STATES = {"good": ("✓", "green"), "bad": ("✗", "red"), "open": ("?", "yellow")}
