"""The record, which remembers every run and decides nothing."""
