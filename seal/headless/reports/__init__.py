"""A report of verdicts for readers outside the terminal: JUnit, Markdown, HTML and GitHub Actions."""
