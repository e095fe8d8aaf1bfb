"""Getting a project behind the gate."""
