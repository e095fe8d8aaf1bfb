"""The dashboard. It asks the engine and shows the answers; it decides nothing."""
