"""Running a group in its idle pod in the cluster."""
