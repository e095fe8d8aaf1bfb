"""The cluster that a session deploys to."""
