"""What happened before? Verdicts over time, the fix loop and quarantines, read from the record."""
