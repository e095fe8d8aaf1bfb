"""Running a group on this machine."""
