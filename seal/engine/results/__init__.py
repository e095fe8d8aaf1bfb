"""The results directory, which decides every verdict."""
