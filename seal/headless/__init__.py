"""The command line: it asks the engine and shows the answer."""
