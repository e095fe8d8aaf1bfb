"""What is under test: a Tilt session, or a bare address."""
