"""The words, counts and times that both the command line and the dashboard show."""
